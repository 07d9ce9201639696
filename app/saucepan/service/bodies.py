"""Decoded request bodies that hold agents: a round, one agent, or a whole debate.

How agents are read depends on the session's settings, which only the store knows. So a body has a header that is known
at once, and its agents are read when the service has the options. A retry may read them a second time.
"""

from typing import Protocol, TypeVar

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.records import ParsedRound
from saucepan.core.settings import ReadingOptions, SessionOptions
from saucepan.inputs.debates import ParsedDebate

Header_co = TypeVar("Header_co", covariant=True)
Content_co = TypeVar("Content_co", covariant=True)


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


class DecodedBody(Protocol[Header_co, Content_co]):
    @property
    def header(self) -> Header_co: ...

    async def read(self, options: ReadingOptions) -> Content_co: ...


RoundBody = DecodedBody[RoundHeader, ParsedRound]
AgentBody = DecodedBody[AgentHeader, ParsedRound]
DebateBody = DecodedBody[DebateHeader, ParsedDebate]
