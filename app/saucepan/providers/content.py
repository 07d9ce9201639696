"""A message's content: a string, or a list of blocks of text, reasoning, tool calls and other things."""

from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion
from saucepan.providers.logprobs import Entry
from saucepan.providers.tool_calls import Function, ListedCall, arguments_text


class FallbackModel(Struct, gc=False):
    model: Any = None


class Block(Struct, gc=False):
    type: str = "text"
    text: Any = None
    logprobs: list[Entry | None] | None = None
    citations: Raw = ABSENT
    phase: Any = None
    # LangChain numbers the blocks of a stream.
    index: Any = None
    # Anthropic's tool_use.
    name: Any = None
    input: Raw = ABSENT
    # Anthropic's fallback, where one model declines and another takes over.
    to: FallbackModel | str | None = None

    @property
    def is_cited(self) -> bool:
        return bool(self.citations) and bytes(self.citations) != b"null"


Content = str | list[Block | str] | None


class Message(Struct, gc=False):
    """OpenAI's message, or its delta in a stream. Ollama and xAI follow it."""

    content: Content = None
    refusal: str | None = None
    tool_calls: list[ListedCall] | None = None
    toolCalls: list[ListedCall] | None = None
    function_call: Function | None = None


def add_message(completion: Completion, message: Message, path: str, *, streamed: bool = False) -> None:
    add_content(completion, message.content, streamed=streamed)
    if calls := message.tool_calls or message.toolCalls:
        completion.calls.add_listed(calls, path, streamed=streamed)
    elif message.function_call:
        completion.calls.add_listed([ListedCall(function=message.function_call)], path, streamed=streamed)
    if message.refusal:
        completion.failure = ("refusal", "")


def add_content(completion: Completion, content: Content, *, streamed: bool = False) -> None:
    """Add the text, without reasoning or commentary. In a stream, a chunk's first block continues the last chunk's."""
    if not isinstance(content, list):
        completion.add_text(content)
        return
    for position, each in enumerate(content):
        block = Block(text=each) if isinstance(each, str) else each
        if block.type not in ("text", "output_text"):
            add_other_block(completion, block)
            continue
        if position or not streamed:
            completion.begin_text_block(cited=block.is_cited)
        if isinstance(block.text, str):
            completion.add_text(block.text, commentary=block.phase == "commentary")


def add_other_block(completion: Completion, block: Block) -> None:
    """Take note of a block that is not text."""
    if block.type == "fallback":
        completion.hand_over(isinstance(block.to, FallbackModel) and block.to.model)
    else:
        completion.end_block()


def add_tool_uses(completion: Completion, content: Content, path: str) -> None:
    """Add the calls in Anthropic's blocks."""
    for block in content if isinstance(content, list) else ():
        if isinstance(block, Block) and block.type == "tool_use":
            completion.calls.add(block.name, arguments_text(block.input, path))
        elif isinstance(block, Block) and block.type == "fallback":
            completion.calls.clear()
