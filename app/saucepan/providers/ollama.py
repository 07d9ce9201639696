"""Ollama's /api/chat and /api/generate."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.content import Message, add_message
from saucepan.providers.logprobs import Entry, add_entries
from saucepan.providers.usage import usage_object


class Body(Struct, gc=False):
    done: bool | None = None
    done_reason: str | None = None
    prompt_eval_count: Any = None
    eval_count: Any = None
    message: Message | None = None
    response: str | None = None
    logprobs: list[Entry | None] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion(expects_reason=chunks[-1].done is False)
    for chunk in chunks:
        # A stream's tool calls come whole.
        add_message(completion, chunk.message or Message(chunk.response), path)
        add_entries(completion.tokens, chunk.logprobs or ())
    completion.ended_by(chunks[-1].done_reason)
    return [completion]


FORMAT = ResponseFormat(
    Body,
    ["done message|response"],
    read,
    other_usage=lambda body: body.done and usage_object(body.prompt_eval_count, body.eval_count),
)
