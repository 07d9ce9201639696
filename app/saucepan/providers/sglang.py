"""SGLang's native /generate."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.providers.completion import ByChoice, Completion, ResponseFormat, cumulative
from saucepan.providers.logprobs import Logprobs, add_object
from saucepan.providers.usage import usage_object


class Meta(Logprobs, gc=False):
    finish_reason: Any = None
    prompt_tokens: Any = None
    completion_tokens: Any = None


class Body(Struct, gc=False):
    text: str | None = None
    index: int | None = None
    meta_info: Meta | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # With n > 1, a list holds one finished body a choice; a stream's chunks carry an index instead.
    several = all(chunk.meta_info and chunk.meta_info.finish_reason for chunk in chunks)
    found = ByChoice(list[Body], path)
    for position, chunk in enumerate(chunks):
        found[position if several else chunk.index or 0].append(chunk)
    return [_join(each) for each in found.in_order()]


def _join(chunks: list[Body]) -> Completion:
    completion = Completion()
    for chunk in chunks[-1:] if cumulative([chunk.text or "" for chunk in chunks]) else chunks:
        completion.add_text(chunk.text)
        if chunk.meta_info:
            add_object(completion.tokens, chunk.meta_info)
            completion.ended_by(chunk.meta_info.finish_reason)
    return completion


def _usage(body: Body) -> object:
    """Return the totals of a choice that has finished."""
    meta = body.meta_info
    return meta and meta.finish_reason and usage_object(meta.prompt_tokens, meta.completion_tokens)


FORMAT = ResponseFormat(
    Body,
    ["meta_info"],
    read,
    bulk=("meta_info",),
    other_usage=_usage,
    usage_adds_up=True,
)
