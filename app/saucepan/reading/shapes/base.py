"""What every shape has in common."""

import itertools
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from saucepan.core.limits import MAX_AGENTS
from saucepan.core.warnings import Code
from saucepan.errors import Invalid, invalid
from saucepan.reading.entropy import Tokens
from saucepan.reading.logprobs import Entry

B = TypeVar("B", bound=Struct)
T = TypeVar("T")

# The default of a raw field: empty, and so false. As a plain default, it could not be written in a schema.
# A stream's every chunk has dozens of such fields, so they share one value.
ABSENT: Any = msgspec.field(default_factory=itertools.repeat(Raw()).__next__)

_LENGTH_REASONS = ("length", "max_tokens", "max_output_tokens", "limit")


@dataclass(slots=True)
class Completion:
    """One choice of a response, gathered from one body or from a stream's chunks."""

    pieces: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    model: str | None = None
    failure: tuple[Code, str] | None = None
    truncated: bool = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def ended_by(self, reason: object) -> None:
        """Note a provider's reason for ending, in case it is the limit on tokens."""
        if isinstance(reason, dict):
            reason = reason.get("type") or reason.get("reason")
        if isinstance(reason, str) and reason.lower() in _LENGTH_REASONS:
            self.truncated = True


class ByChoice(dict[int, T]):
    """What is gathered for each choice of the response at `path`. It refuses more choices than a round may have."""

    def __init__(self, begin: Callable[[], T], path: str) -> None:
        self._begin = begin
        self._path = path

    def __missing__(self, index: int) -> T:
        if len(self) == MAX_AGENTS:
            raise too_many_agents(self._path.rpartition("[")[0])
        return self.setdefault(index, self._begin())

    def in_order(self) -> list[T]:
        return [self[index] for index in sorted(self)]


def too_many_agents(path: str) -> Invalid:
    return invalid(path, f"come to more than {MAX_AGENTS}, counting each choice as an agent")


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
