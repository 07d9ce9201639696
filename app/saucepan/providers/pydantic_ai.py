"""pydantic-ai's `ModelResponse`, which is the same for all of its providers."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.logprobs import add_any
from saucepan.providers.tool_calls import arguments_text


class Details(Struct, gc=False):
    logprobs: Raw = ABSENT
    phase: Any = None
    refusal: Any = None
    finish_reason: Any = None


class Part(Struct, gc=False):
    part_kind: str = ""
    content: Any = None
    tool_name: str | None = None
    args: Raw = ABSENT
    provider_details: Details | None = None


class Body(Struct, gc=False):
    kind: Any = None
    parts: list[Part] | None = None
    model_name: str | None = None
    provider_details: Details | None = None
    finish_reason: str | None = None
    state: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # Each item of a stream is the whole response so far, and the last of a run's messages is its reply.
    response = chunks[-1]
    completion = Completion(model=response.model_name)
    details = response.provider_details or Details()
    add_any(completion.tokens, details.logprobs, path)
    has_logprobs = bool(completion.tokens)
    for part in response.parts or ():
        completion.end_block()
        if part.part_kind == "text" and isinstance(part.content, str):
            own = part.provider_details or Details()
            completion.add_text(part.content, commentary=own.phase == "commentary")
            if not has_logprobs:
                add_any(completion.tokens, own.logprobs, path)
        elif part.part_kind == "tool-call":
            completion.calls.add(part.tool_name, arguments_text(part.args, path))
    completion.ended_by(response.finish_reason or details.finish_reason)
    completion.ended_by(response.state)
    if details.refusal:
        completion.failure = ("refusal", "")
    return [completion]


FORMAT = ResponseFormat(Body, ["parts kind"], read)
