"""Ollama's /api/chat and /api/generate."""

from collections.abc import Sequence

from msgspec import Struct

from saucepan.reading.logprobs import Entry, add_entries
from saucepan.reading.shapes.base import Completion, Shape, visible
from saucepan.reading.shapes.openai_chat import Message


class Body(Struct, gc=False):
    done: bool | None = None
    done_reason: str | None = None
    message: Message | None = None
    response: str | None = None
    logprobs: list[Entry | None] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    for chunk in chunks:
        completion.pieces.append(visible(chunk.message.content) if chunk.message else chunk.response or "")
        add_entries(completion.tokens, chunk.logprobs or ())
    completion.ended_by(chunks[-1].done_reason)
    return [completion]


SHAPE = Shape("Ollama", Body, lambda fields: "done" in fields and not fields.isdisjoint(("message", "response")), read)
