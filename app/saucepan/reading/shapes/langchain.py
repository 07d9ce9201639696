"""LangChain's `AIMessage` and its chunks, dumped plainly, by `message_to_dict` or by `dumpd`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.reading.logprobs import add_any, add_entries
from saucepan.reading.shapes.base import ABSENT, Block, Completion, Content, Shape, visible


class Metadata(Struct, gc=False):
    logprobs: Raw = ABSENT
    logprobs_result: Raw = ABSENT
    model_name: str | None = None
    model: str | None = None
    finish_reason: Any = None
    stop_reason: Any = None
    done_reason: Any = None


class Extras(Struct, gc=False):
    refusal: Any = None


class Message(Struct, gc=False):
    content: Content = None
    response_metadata: Metadata | None = None
    additional_kwargs: Extras | None = None


class Body(Message, gc=False):
    data: Message | None = None
    kwargs: Message | None = None
    lc: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    completion = Completion()
    for chunk in chunks:
        message = chunk.data or chunk.kwargs or chunk
        completion.pieces.append(visible(message.content))
        before = len(completion.tokens)
        if metadata := message.response_metadata:
            completion.model = metadata.model_name or metadata.model or completion.model
            add_any(completion.tokens, metadata.logprobs or metadata.logprobs_result, path)
            completion.ended_by(metadata.finish_reason or metadata.stop_reason or metadata.done_reason)
        if isinstance(message.content, list) and len(completion.tokens) == before:
            for block in message.content:
                add_entries(completion.tokens, (isinstance(block, Block) and block.logprobs) or ())
        if message.additional_kwargs and message.additional_kwargs.refusal:
            completion.failure = ("refusal", "")
    return [completion]


SHAPE = Shape(
    "LangChain",
    Body,
    lambda fields: (
        not fields.isdisjoint(("response_metadata", "type=ai", "type=AIMessageChunk")) or fields >= {"lc", "kwargs"}
    ),
    read,
    bulk=("response_metadata",),
)
