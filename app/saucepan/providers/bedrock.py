"""Amazon Bedrock's Converse and ConverseStream, which have no logprobs."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.tool_calls import arguments_text


class ToolUse(Struct, gc=False):
    name: str | None = None
    input: Raw = ABSENT
    type: Any = None


class Text(Struct, gc=False):
    text: str | None = None


class CitedText(Struct, gc=False):
    content: list[Text] | None = None


class Block(Text, gc=False, rename="camel"):
    tool_use: ToolUse | None = None
    citations_content: CitedText | None = None
    citation: Raw = ABSENT


class Message(Struct, gc=False):
    content: list[Block] | None = None


class Output(Struct, gc=False):
    message: Message | None = None


class Event(Struct, gc=False, rename="camel"):
    content_block_index: int | None = None
    start: Block | None = None
    delta: Block | None = None
    stop_reason: str | None = None
    usage: Any = None


class Body(Struct, gc=False):
    output: Output | None = None
    stopReason: str | None = None
    messageStart: Any = None
    contentBlockStart: Event | None = None
    contentBlockDelta: Event | None = None
    messageStop: Event | None = None
    metadata: Event | None = None
    internalServerException: Any = None
    modelStreamErrorException: Any = None
    serviceUnavailableException: Any = None
    throttlingException: Any = None
    validationException: Any = None


_EXCEPTIONS = tuple(name for name in Body.__struct_fields__ if name.endswith("Exception"))


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion, index = Completion(), None
    events = [event for chunk in chunks if (event := chunk.contentBlockStart or chunk.contentBlockDelta)]
    cited = {event.content_block_index for event in events if event.delta and event.delta.citation}
    for event in events:
        if event.content_block_index != index:
            index = event.content_block_index
            completion.begin_text_block(cited=index in cited)
        _add_event(completion, event, path)
    for chunk in chunks:
        for block in (chunk.output and chunk.output.message and chunk.output.message.content) or ():
            _add_block(completion, block, path)
        completion.expects_reason |= chunk.messageStart is not None
        completion.ended_by(chunk.messageStop.stop_reason if chunk.messageStop else chunk.stopReason)
        for name in _EXCEPTIONS:
            if (error := getattr(chunk, name)) is not None:
                completion.failure = ("provider_error", error_text(error or name))
    return [completion]


def _add_block(completion: Completion, block: Block, path: str) -> None:
    completion.begin_text_block(cited=block.citations_content is not None)
    for part in (block.citations_content and block.citations_content.content) or [block]:
        completion.add_text(part.text)
    if (use := block.tool_use) and use.type != "server_tool_use":
        completion.calls.add(use.name, arguments_text(use.input, path))


def _add_event(completion: Completion, event: Event, path: str) -> None:
    if event.start and (use := event.start.tool_use) and use.type != "server_tool_use":
        completion.calls.add_fragment(event.content_block_index, use.name, "")
    if delta := event.delta:
        completion.add_text(delta.text)
        if delta.tool_use:
            completion.calls.continue_call(event.content_block_index, arguments_text(delta.tool_use.input, path))


FORMAT = ResponseFormat(
    Body,
    ["stopReason|messageStart|contentBlockStart|contentBlockDelta|messageStop", *_EXCEPTIONS],
    read,
    other_usage=lambda body: body.metadata and body.metadata.usage,
)
