"""Cohere's v2 chat, which has the sampled tokens' logprobs only."""

from collections.abc import Sequence

from msgspec import Struct

from saucepan.reading.logprobs import Entry, add_entries
from saucepan.reading.shapes.base import Block, Completion, Shape, visible


class Message(Struct, gc=False):
    content: list[Block | str] | Block | str | None = None


class Delta(Struct, gc=False):
    finish_reason: str | None = None
    message: Message | None = None


class Body(Struct, gc=False):
    message: Message | None = None
    finish_reason: str | None = None
    delta: Delta | None = None
    logprobs: list[Entry | None] | Entry | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    for chunk in chunks:
        message = chunk.delta.message if chunk.delta else chunk.message
        content = message.content if message else None
        completion.pieces.append(visible([content] if isinstance(content, Block) else content))
        add_entries(completion.tokens, chunk.logprobs if isinstance(chunk.logprobs, list) else [chunk.logprobs])
        completion.ended_by((chunk.delta or chunk).finish_reason)
    return [completion]


_EVENTS = ("type=message-start", "type=content-start", "type=content-delta")

SHAPE = Shape(
    "Cohere",
    Body,
    lambda fields: fields >= {"message", "finish_reason"} or not fields.isdisjoint(_EVENTS),
    read,
)
