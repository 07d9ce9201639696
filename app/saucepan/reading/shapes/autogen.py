"""AutoGen's `CreateResult`, and AgentChat's text-only `TextMessage`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.reading.logprobs import Entry, add_entries
from saucepan.reading.shapes.base import Completion, Shape


class Body(Struct, gc=False):
    content: Any = None
    finish_reason: str | None = None
    source: Any = None
    logprobs: list[Entry | None] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # A stream is strings and then one result, which has the whole text. Content that is a list is tool calls.
    result = chunks[-1]
    completion = Completion([result.content] if isinstance(result.content, str) else [])
    add_entries(completion.tokens, result.logprobs or ())
    completion.ended_by(result.finish_reason)
    if result.finish_reason == "content_filter":
        completion.failure = ("refusal", "")
    return [completion]


SHAPE = Shape(
    "AutoGen",
    Body,
    lambda fields: "content" in fields and not fields.isdisjoint(("finish_reason", "source")),
    read,
)
