"""Mistral's Conversations API, whole or as its events, in snake case and in its TypeScript SDK's camel case."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.content import Block
from saucepan.providers.tool_calls import arguments_text


class Entry(Struct, gc=False):
    """An entry of `outputs`, or a part of one in a stream."""

    type: Any = None
    id: Any = None
    model: Any = None
    content: list[Block | str] | Block | str | None = None
    name: Any = None
    arguments: Raw = ABSENT


class Body(Entry, gc=False):
    conversation_id: Any = None
    conversationId: Any = None
    outputs: list[Entry] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion(expects_reason=chunks[0].type == "conversation.response.started")
    previous = Entry()
    for entry in (entry for chunk in chunks for entry in chunk.outputs or [chunk]):
        kind = entry.type or ("message.output" if entry.content else None)
        if entry.id != previous.id or kind != "message.output.delta":
            completion.end_block()
        if kind in ("message.output", "message.output.delta"):
            # References to sources split a sentence into blocks, so the blocks stay joined.
            for block in entry.content if isinstance(entry.content, list) else [entry.content]:
                if not isinstance(block, Block):
                    completion.add_text(block)
                elif block.type == "text" and isinstance(block.text, str):
                    completion.add_text(block.text)
        elif kind == "function.call":
            completion.calls.add(entry.name, arguments_text(entry.arguments, path))
        elif kind == "function.call.delta":
            completion.calls.add_fragment(str(entry.id), entry.name, arguments_text(entry.arguments, path))
        elif kind == "conversation.response.done":
            completion.ended_by("stop")
        if isinstance(entry.model, str):
            completion.model = entry.model
        previous = entry
    return [completion]


_EVENTS = ("type=conversation.response.started", "type=message.output.delta", "type=function.call.delta")

FORMAT = ResponseFormat(Body, ["outputs conversation_id|conversationId", *_EVENTS], read)
