"""Cohere's v2 chat, which has the sampled tokens' logprobs only. Its TypeScript SDK uses camel case."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.content import Block, add_content
from saucepan.providers.logprobs import Entry, add_entries
from saucepan.providers.tool_calls import ListedCall


class Message(Struct, gc=False):
    """An event has one block or call where a whole message has a list."""

    content: list[Block | str] | Block | str | None = None
    tool_calls: list[ListedCall] | ListedCall | None = None
    toolCalls: list[ListedCall] | ListedCall | None = None


class Delta(Struct, gc=False):
    finish_reason: str | None = None
    finishReason: str | None = None
    message: Message | None = None
    error: Any = None
    usage: Any = None


class Body(Struct, gc=False):
    type: Any = None
    index: int | None = None
    message: Message | None = None
    finish_reason: str | None = None
    finishReason: str | None = None
    delta: Delta | None = None
    logprobs: list[Entry | None] | Entry | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion(expects_reason=chunks[0].type == "message-start")
    for chunk in chunks:
        if chunk.type == "content-start":
            completion.end_block()
        if message := chunk.delta.message if chunk.delta else chunk.message:
            content, calls = message.content, message.tool_calls or message.toolCalls
            add_content(completion, [content] if isinstance(content, Block) else content, streamed=bool(chunk.delta))
            if isinstance(calls, ListedCall):
                completion.calls.add_listed([replace(calls, index=chunk.index)], path, streamed=True)
            else:
                completion.calls.add_listed(calls or (), path)
        add_entries(completion.tokens, chunk.logprobs if isinstance(chunk.logprobs, list) else [chunk.logprobs])
        completion.ended_by((chunk.delta or chunk).finish_reason or (chunk.delta or chunk).finishReason)
        if chunk.delta and chunk.delta.error:
            completion.failure = ("provider_error", error_text(chunk.delta.error))
    return [completion]


_EVENTS = "type=message-start|type=content-start|type=content-delta|type=tool-call-start"

FORMAT = ResponseFormat(
    Body,
    ["message finish_reason|finishReason", _EVENTS],
    read,
    other_usage=lambda body: body.delta and body.delta.usage,
)
