"""Anthropic's messages, which have text only; also any bare `{role, content}` message."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.reading.shapes.base import Completion, Content, Shape, visible


class Delta(Struct, gc=False):
    text: str | None = None
    stop_reason: str | None = None


class Start(Struct, gc=False):
    model: str | None = None


class Body(Struct, gc=False):
    role: Any = None
    content: Content = None
    stop_reason: str | None = None
    message: Start | None = None
    delta: Delta | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    for chunk in chunks:
        delta = chunk.delta or Delta()
        completion.pieces.append(delta.text or visible(chunk.content))
        if chunk.message:
            completion.model = chunk.message.model
        completion.ended_by(reason := chunk.stop_reason or delta.stop_reason)
        if reason == "refusal":
            completion.failure = ("refusal", "")
    return [completion]


_TYPES = ("type=message", "type=message_start", "type=content_block_start", "type=content_block_delta")

SHAPE = Shape("Anthropic", Body, lambda fields: fields >= {"role", "content"} or not fields.isdisjoint(_TYPES), read)
