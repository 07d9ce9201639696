"""Decoded request bodies that hold agents: a round, one agent, or a whole debate.

How agents are read depends on the session's settings, which only the store knows. So a body has a header that is known
at once, and its agents are read when the service has the options. A retry may read them a second time.
"""

from collections.abc import Awaitable, Callable
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.records import ParsedRound
from saucepan.core.settings import ReadingOptions, SessionOptions
from saucepan.inputs.debates import ParsedDebate

H = TypeVar("H")
T = TypeVar("T")


class RoundHeader(Struct, frozen=True):
    options: SessionOptions | None
    number: int
    final: bool = False


class AgentHeader(Struct, frozen=True):
    options: SessionOptions | None
    name: str | None = None
    expected: int | None = None
    final: bool = False


class DebateHeader(Struct, frozen=True):
    options: SessionOptions
    calibration: Calibration | None = None
    target_error: float | None = None


class Decoded(NamedTuple, Generic[H, T]):
    header: H
    read: Callable[[ReadingOptions], T]
    # Does the part of the reading that needs no options, if there is time to spare before they are known.
    read_ahead: Callable[[], None] = lambda: None


# The service awaits the reading, which may be done in another process.
RoundBody = Decoded[RoundHeader, Awaitable[ParsedRound]]
AgentBody = Decoded[AgentHeader, Awaitable[ParsedRound]]
DebateBody = Decoded[DebateHeader, Awaitable[ParsedDebate]]
