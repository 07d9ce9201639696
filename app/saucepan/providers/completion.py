"""`Completion`, which every provider's response is read into, and `ResponseFormat`, which says how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from msgspec import Struct

from saucepan.core.credentials import safe_error
from saucepan.core.limits import MAX_AGENTS
from saucepan.errors import Invalid, invalid
from saucepan.providers import finish_reasons
from saucepan.providers.tokens import Tokens
from saucepan.providers.tool_calls import CUT_OFF, ToolCall, ToolCalls
from saucepan.providers.usage import Usage

B = TypeVar("B", bound=Struct)
T = TypeVar("T")


@dataclass(slots=True)
class Completion:
    """One choice of a response, gathered from one body or from a stream's chunks."""

    tokens: Tokens = field(default_factory=Tokens)
    calls: ToolCalls = field(default_factory=ToolCalls)
    # `read_response` adds the choice's index to the response's id, so that equal ids mean a copy.
    id: str | None = None
    index: int | None = None
    # The usage of the whole response, which all its choices share.
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    # An error or a refusal that the response states. `reason` can imply one too.
    failure: finish_reasons.Failure | None = None
    # The provider's reason for ending, in lower case.
    reason: str | None = None
    # The response shows that it is a stream which must end with a reason.
    expects_reason: bool = False
    _pieces: list[str] = field(default_factory=list)
    _block_ended: bool = False
    _next_block_joins: bool = False

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def cut_short_by(self) -> str | None:
        """The reason, if the reply did not end normally."""
        if self.reason is None and self.expects_reason:
            return finish_reasons.UNFINISHED
        return None if finish_reasons.is_normal(self.reason) else self.reason

    @property
    def tool_calls(self) -> list[ToolCall]:
        calls = self.calls.gathered(
            finished=self.reason is not None or not (self.expects_reason or self.calls.streamed)
        )
        if calls and not finish_reasons.is_normal(self.reason):
            # Some providers close the brackets of arguments that they cut off.
            calls[-1] = calls[-1]._replace(arguments=CUT_OFF)
        return calls

    def add_text(self, text: str | None, *, commentary: bool = False) -> None:
        if not text or commentary:
            return
        if self._block_ended and self._pieces:
            self._pieces.append("\n")
        self._block_ended = False
        self._pieces.append(text)

    def end_block(self) -> None:
        """Start the next text on a new line, so that "53 + 15" and "68" do not become "53 + 1568"."""
        self._block_ended = True

    def begin_text_block(self, *, cited: bool = False) -> None:
        """Start a block of text. Anthropic splits a sentence into blocks around a citation, and those stay joined."""
        if not (cited or self._next_block_joins):
            self.end_block()
        self._next_block_joins = cited

    def hand_over(self, model: object) -> None:
        """Let another model carry on. It continues the text in mid-sentence, and the calls made so far are void."""
        self._block_ended, self._next_block_joins = False, True
        self.calls.clear()
        if isinstance(model, str):
            self.model = model

    def ended_by(self, reason: object) -> None:
        """Record a provider's reason for ending. A later chunk cannot make an abnormal end normal."""
        if reason and finish_reasons.is_normal(self.reason):
            self.reason = finish_reasons.normalise(reason) or self.reason


class ByChoice(dict[int, T]):
    """What is gathered for each choice of the response at `path`. It refuses more choices than a round may have."""

    def __init__(self, begin: Callable[[], T], path: str) -> None:
        self._begin = begin
        self._path = path

    def __missing__(self, index: int) -> T:
        if len(self) == MAX_AGENTS:
            raise too_many_agents(self._path.rpartition("[")[0] or self._path)
        return self.setdefault(index, self._begin())

    def in_order(self) -> list[T]:
        return [self[index] for index in sorted(self)]


def too_many_agents(path: str) -> Invalid:
    return invalid(path, f"come to more than {MAX_AGENTS}, counting each choice as an agent")


@dataclass(frozen=True)
class ResponseFormat(Generic[B]):
    """A provider's format.

    `body` declares the top-level fields that are read. A body has this format if it has all the fields of one of
    the `signatures`: "done message|response" asks for `done` and one of the other two, and "type=ai" for that value.

    `read` is given the body, or each chunk of a stream, and the response's path for errors. `bulk` names fields that
    hold the logprobs and that no other format declares. They are decoded in the first pass over a request, and the
    rest only once the format is known.

    A top-level `usage` is read in every format. `other_usage` returns the usage object that a body has elsewhere.
    Those are running totals, unless `usage_adds_up`.
    """

    body: type[B]
    signatures: Sequence[str]
    read: Callable[[Sequence[B], str], list[Completion]]
    bulk: tuple[str, ...] = ()
    other_usage: Callable[[B], object] | None = None
    usage_adds_up: bool = False


def error_text(error: object) -> str:
    """Return the message of a provider's error, which may be a string or an object."""
    if isinstance(error, dict):
        error = error.get("message") or error.get("Message") or error.get("code") or error.get("type")
    return safe_error(str(error or "no message"))


def cumulative(texts: Sequence[str]) -> bool:
    """Return whether each chunk of a stream repeats all that came before it, so that only the last counts."""
    return len(set(texts)) > 1 and all(map(str.startswith, texts[1:], texts))
