"""Gemini and Vertex, as the REST API spells them and as the SDK dumps them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, field

from saucepan.reading.logprobs import Logprobs, add_object
from saucepan.reading.shapes.base import ABSENT, ByChoice, Completion, Shape

_BLOCKED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class Part(Struct, gc=False):
    text: str | None = None
    thought: bool | None = None


class Content(Struct, gc=False):
    parts: list[Part] | None = None


class Candidate(Struct, gc=False):
    index: int | None = None
    content: Content | None = None
    logprobs_result: Logprobs | None = None
    logprobs_camel: Logprobs | None = field(default=None, name="logprobsResult")
    finish_reason: Any = None
    finish_camel: Any = field(default=None, name="finishReason")


class Body(Struct, gc=False):
    candidates: list[Candidate] | None = None
    promptFeedback: Any = None
    prompt_feedback: Any = None
    # All that comes when thinking has used every token.
    usageMetadata: Raw = ABSENT


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(Completion, path)
    for chunk in chunks:
        for position, candidate in enumerate(chunk.candidates or ()):
            # Vertex leaves out an index of 0.
            completion = found[position if len(chunks) == 1 else candidate.index or 0]
            parts = (candidate.content and candidate.content.parts) or ()
            completion.pieces += [part.text for part in parts if part.text and not part.thought]
            if logprobs := candidate.logprobs_camel or candidate.logprobs_result:
                add_object(completion.tokens, logprobs)
            completion.ended_by(reason := candidate.finish_camel or candidate.finish_reason)
            if reason in _BLOCKED:
                completion.failure = ("refusal", "")
    if not found and any(chunk.promptFeedback or chunk.prompt_feedback for chunk in chunks):
        return [Completion(failure=("refusal", ""))]
    return found.in_order()


SHAPE = Shape(
    "Gemini",
    Body,
    lambda fields: not fields.isdisjoint(Body.__struct_fields__),
    read,
    bulk=("candidates",),
)
