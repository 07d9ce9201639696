"""What every shape has in common."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from saucepan.core.notices import Code
from saucepan.reading.entropy import Tokens
from saucepan.reading.logprobs import Entry

B = TypeVar("B", bound=Struct)

# The default of a raw field: empty, and so false. As a plain default, it could not be written in a schema.
ABSENT: Any = msgspec.field(default_factory=Raw)


@dataclass(slots=True)
class Completion:
    """One choice of a response, gathered from one body or from a stream's chunks."""

    pieces: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    model: str | None = None
    failure: tuple[Code, str] | None = None

    @property
    def text(self) -> str:
        return "".join(self.pieces)


@dataclass(frozen=True)
class Shape(Generic[B]):
    """A provider's format.

    `body` declares the top-level fields that are read. `recognise` sees which of all the shapes' fields a
    body has. `read` gets the body, or each chunk of a stream, with the response's path for errors.
    `bulk` names fields that hold the logprobs and that no other shape declares; they are decoded in the
    first pass over a request, and the rest only once the shape is known.
    """

    name: str
    body: type[B]
    recognise: Callable[[Set[str]], bool]
    read: Callable[[Sequence[B], str], list[Completion]]
    bulk: tuple[str, ...] = ()


class Block(Struct, gc=False):
    """A part of a message's content."""

    type: str = "text"
    text: Any = None
    logprobs: list[Entry | None] | None = None


Content = str | list[Block | str] | None


def visible(content: Content) -> str:
    """A message's text, without its blocks of reasoning, tool calls or images."""
    if not isinstance(content, list):
        return content or ""
    texts = (
        block if isinstance(block, str) else block.text if block.type in ("text", "output_text") else None
        for block in content
    )
    return "".join(text for text in texts if isinstance(text, str))


def error_text(error: object) -> str:
    """The gist of a provider's error, which may be a string or an object."""
    if isinstance(error, dict):
        error = error.get("message") or error.get("code") or error.get("type")
    return str(error or "no message")[:200]


def cumulative(texts: Sequence[str]) -> bool:
    """Whether each chunk of a stream repeats all that came before it, so that only the last counts."""
    return len(set(texts)) > 1 and all(map(str.startswith, texts[1:], texts))
