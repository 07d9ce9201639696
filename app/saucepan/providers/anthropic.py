"""Anthropic's messages, which have no logprobs, and any bare `{role, content}` message."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.content import Block, Message, add_message, add_other_block, add_tool_uses
from saucepan.providers.tool_calls import arguments_text


class Delta(Struct, gc=False):
    text: str | None = None
    partial_json: str | None = None
    stop_reason: str | None = None


class Start(Struct, gc=False):
    id: str | None = None
    usage: Any = None
    model: str | None = None
    stop_reason: str | UnsetType | None = UNSET


class Body(Message, gc=False):
    role: Any = None
    type: Any = None
    stop_reason: str | None = None
    message: Start | None = None
    index: int | None = None
    content_block: Block | None = None
    delta: Delta | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    for chunk in chunks:
        add_message(completion, chunk, path, streamed=len(chunks) > 1)
        add_tool_uses(completion, chunk.content, path)
        completion.ended_by(chunk.stop_reason)
        if chunk.message:
            completion.id, completion.model = chunk.message.id, chunk.message.model
            completion.expects_reason = chunk.message.stop_reason is None
        # The SDK's stream helper repeats the finished block in content_block_stop.
        if chunk.content_block and chunk.type == "content_block_start":
            _begin_block(completion, chunk.index, chunk.content_block, path)
        if delta := chunk.delta:
            completion.add_text(delta.text)
            completion.calls.continue_call(chunk.index, delta.partial_json or "")
            completion.ended_by(delta.stop_reason)
    return [completion]


def _begin_block(completion: Completion, index: int | None, block: Block, path: str) -> None:
    if block.type == "text":
        completion.begin_text_block(cited=block.is_cited)
        return
    add_other_block(completion, block)
    if block.type == "tool_use":
        completion.calls.begin_call(index, block.name, arguments_text(block.input, path))


FORMAT = ResponseFormat(
    Body,
    ["role content|tool_calls", "type=message|type=message_start|type=content_block_start|type=content_block_delta"],
    read,
    other_usage=lambda body: body.message and body.message.usage,
)
