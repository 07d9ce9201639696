"""LangChain's `AIMessage` and its chunks, dumped plainly, by `message_to_dict` or by `dumpd`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.content import Block, Content, add_content
from saucepan.providers.logprobs import add_any, add_entries
from saucepan.providers.tool_calls import CUT_OFF, arguments_text


class Metadata(Struct, gc=False):
    logprobs: Raw = ABSENT
    logprobs_result: Raw = ABSENT
    model_name: str | None = None
    model: str | None = None
    # Each provider's reason for ending is passed on under the provider's own name for it.
    finish_reason: Any = None
    stop_reason: Any = None
    stopReason: Any = None
    done_reason: Any = None
    incomplete_details: Any = None
    status: Any = None
    error: Any = None

    @property
    def reason(self) -> object:
        stated = self.finish_reason or self.stop_reason or self.stopReason or self.done_reason
        return stated or self.incomplete_details or (self.status in ("incomplete", "failed") and self.status)


class Extras(Struct, gc=False):
    refusal: Any = None


class Call(Struct, gc=False):
    name: str | None = None
    args: Raw = ABSENT
    id: Any = None
    index: int | str | None = None


class Message(Struct, gc=False):
    content: Content = None
    response_metadata: Metadata | None = None
    usage_metadata: Any = None
    additional_kwargs: Extras | None = None
    tool_calls: list[Call] | None = None
    invalid_tool_calls: list[Call] | None = None
    tool_call_chunks: list[Call] | None = None


class Body(Message, gc=False):
    data: Message | None = None
    kwargs: Message | None = None
    lc: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    messages = [chunk.data or chunk.kwargs or chunk for chunk in chunks]
    _add_text(completion, messages)
    for message in messages:
        _add_calls(completion, message, path)
        blocks = [b for b in message.content if isinstance(b, Block)] if isinstance(message.content, list) else []
        before = len(completion.tokens)
        if metadata := message.response_metadata:
            completion.model = metadata.model_name or metadata.model or completion.model
            add_any(completion.tokens, metadata.logprobs or metadata.logprobs_result, path)
            completion.ended_by(metadata.reason)
            if metadata.error:
                completion.failure = ("provider_error", error_text(metadata.error))
        if len(completion.tokens) == before:
            for block in blocks:
                add_entries(completion.tokens, block.logprobs or ())
        refused = message.additional_kwargs and message.additional_kwargs.refusal
        if refused or any(block.type == "refusal" for block in blocks):
            completion.failure = ("refusal", "")
    return [completion]


def _add_text(completion: Completion, messages: Sequence[Message]) -> None:
    if len(messages) == 1:
        add_content(completion, messages[0].content)
        return
    # In a stream, only a block's first chunk has its phase.
    current = Block()
    for message in messages:
        for block in message.content if isinstance(message.content, list) else [message.content or ""]:
            if isinstance(block, str):
                completion.add_text(block)
                continue
            if block.index != current.index or block.phase:
                completion.begin_text_block(cited=block.is_cited)
                current = block
            add_content(completion, [replace(block, phase=current.phase)], streamed=True)


def _add_calls(completion: Completion, message: Message, path: str) -> None:
    # A chunk's `tool_calls` are LangChain's guess at how half-streamed arguments end, so the fragments come first.
    if message.tool_call_chunks:
        for call in message.tool_call_chunks:
            completion.calls.add_fragment(call.index, call.name, arguments_text(call.args, path), call.id)
        return
    for call in message.tool_calls or ():
        completion.calls.add(call.name, arguments_text(call.args, path))
    for call in message.invalid_tool_calls or ():
        completion.calls.add(call.name, arguments_text(call.args, path) or CUT_OFF)


FORMAT = ResponseFormat(
    Body,
    ["response_metadata|type=ai|type=AIMessageChunk", "lc kwargs"],
    read,
    bulk=("response_metadata",),
    other_usage=lambda body: (body.data or body.kwargs or body).usage_metadata,
    usage_adds_up=True,
)
