"""llama.cpp's native /completion."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.logprobs import Entry, add_entries
from saucepan.providers.usage import usage_object


class Body(Struct, gc=False):
    content: str | None = None
    stop: Any = None
    stop_type: Any = None
    stopped_limit: Any = None
    tokens_evaluated: Any = None
    tokens_predicted: Any = None
    completion_probabilities: list[Entry | None] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion(expects_reason=chunks[-1].stop is False)
    completion.add_text("".join([chunk.content or "" for chunk in chunks]))
    *earlier, last = (chunk.completion_probabilities or [] for chunk in chunks)
    # Older builds close a stream with an empty chunk that lists every token again.
    if chunks[-1].content or len(last) < 2 or len(last) < sum(map(len, earlier)):
        for entries in earlier:
            add_entries(completion.tokens, entries)
    add_entries(completion.tokens, last)
    completion.ended_by("limit" if chunks[-1].stopped_limit else chunks[-1].stop_type)
    return [completion]


FORMAT = ResponseFormat(
    Body,
    ["completion_probabilities", "content stop"],
    read,
    bulk=("completion_probabilities",),
    other_usage=lambda body: body.stop is not False and usage_object(body.tokens_evaluated, body.tokens_predicted),
)
