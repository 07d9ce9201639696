"""OpenAI's Responses API, whole or as its events."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.reading.decoding import decode_part
from saucepan.reading.logprobs import add_any, add_entries
from saucepan.reading.shapes.base import ABSENT, Block, Completion, Shape, error_text, visible

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Item(Struct, gc=False):
    type: str = ""
    content: list[Block | str] | str | None = None


class Body(Struct, gc=False):
    output: list[Item] | None = None
    model: Any = None
    error: Any = None
    incomplete_details: Any = None
    type: Any = None
    response: Raw = ABSENT
    delta: Any = None
    logprobs: Raw = ABSENT
    message: Any = None
    output_index: Any = None
    sequence_number: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # A stream carries each token four times: read the finished response, or else the deltas.
    whole = None
    for chunk in chunks:
        if chunk.output is not None:
            whole = _whole(chunk)
        elif chunk.type in _LAST_EVENTS and chunk.response:
            whole = _whole(decode_part(chunk.response, Body, path))
    if whole and (whole.tokens or whole.failure or len(chunks) == 1):
        return [whole]
    streamed = Completion(model=whole.model, truncated=whole.truncated) if whole else Completion()
    for chunk in chunks:
        if chunk.type == "response.output_text.delta" and isinstance(chunk.delta, str):
            streamed.pieces.append(chunk.delta)
            add_any(streamed.tokens, chunk.logprobs, path)
        elif chunk.type == "response.refusal.delta":
            streamed.failure = ("refusal", "")
        elif chunk.type == "error":
            streamed.failure = ("provider_error", error_text(chunk.message))
    if whole and whole.text:
        streamed.pieces = whole.pieces
    return [streamed]


def _whole(response: Body) -> Completion:
    completion = Completion(model=response.model if isinstance(response.model, str) else None)
    for item in response.output or ():
        if item.type != "message":
            continue
        completion.pieces.append("\n" * bool(completion.pieces) + visible(item.content))
        for block in item.content if isinstance(item.content, list) else ():
            if isinstance(block, Block):
                add_entries(completion.tokens, block.logprobs or ())
                if block.type == "refusal":
                    completion.failure = ("refusal", "")
    completion.ended_by(response.incomplete_details)
    if response.error:
        completion.failure = ("provider_error", error_text(response.error))
    return completion


SHAPE = Shape(
    "OpenAI Responses",
    Body,
    lambda fields: (
        "output" in fields
        or ("type" in fields and not fields.isdisjoint(("response", "output_index", "sequence_number")))
    ),
    read,
)
