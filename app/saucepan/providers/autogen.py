"""AutoGen's `CreateResult`, and AgentChat's messages."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT, decode_part
from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.logprobs import Entry, add_entries
from saucepan.providers.tool_calls import Function, ListedCall, arguments_text


class Body(Struct, gc=False):
    content: Raw = ABSENT
    finish_reason: str | None = None
    source: Any = None
    models_usage: Any = None
    # The result came from AutoGen's cache, and no model was called.
    cached: Any = None
    logprobs: list[Entry | None] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # A stream is strings and then one result, which has the whole text.
    result, completion = chunks[-1], Completion()
    if bytes(result.content).startswith(b"["):
        parts = decode_part(result.content, list[Function | str | None], f"{path}.content")
        calls = [part for part in parts if isinstance(part, Function) and part.arguments]
        completion.calls.add_listed([ListedCall(function=call) for call in calls], path)
    else:
        # The content of a StructuredMessage is an object, whose JSON is the reply.
        completion.add_text(arguments_text(result.content, f"{path}.content"))
    add_entries(completion.tokens, result.logprobs or ())
    # AutoGen writes this for a missing reason and for each that it does not map, such as `eos`.
    if result.finish_reason != "unknown":
        completion.ended_by(result.finish_reason)
    return [completion]


FORMAT = ResponseFormat(
    Body,
    ["content finish_reason|source"],
    read,
    other_usage=lambda body: {"cost": 0} if body.cached is True else body.models_usage,
)
