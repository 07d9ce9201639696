"""The two documents that can be large, each read in two steps.

Their settings stand in the body but may name a profile, and reading depends on the effective settings. So
`head` comes first, and `read` once the store has been asked.
"""

from typing import Protocol, TypeVar

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.records import ParsedRound
from saucepan.core.settings import AnswerKind, SessionOptions
from saucepan.errors import TooLarge
from saucepan.reading.debates import ParsedDebate, read_debate
from saucepan.reading.decoding import Bytes, decode
from saucepan.reading.documents import DebateInput, RoundInput, check_metadata
from saucepan.reading.rounds import read_round

T_co = TypeVar("T_co", covariant=True)


def too_dense() -> TooLarge:
    return TooLarge("the body holds too many values for its size", code="body_too_dense")


class Head(Struct, frozen=True):
    options: SessionOptions | None
    round: int = 1
    final: bool = False
    calibration: Calibration | None = None


class Form(Protocol[T_co]):
    head: Head

    def read(self, kind: AnswerKind, top_k: int | None) -> T_co: ...


class RoundForm:
    def __init__(self, body: Bytes) -> None:
        self._round = decode(body, RoundInput)
        check_metadata(self._round.settings)
        self.head = Head(self._round.settings, self._round.round, self._round.final)

    def read(self, kind: AnswerKind, top_k: int | None) -> ParsedRound:
        return read_round(self._round.agents, kind, top_k)


class DebateForm:
    def __init__(self, body: Bytes) -> None:
        self._debate = decode(body, DebateInput)
        self.head = Head(self._debate.options(), calibration=self._debate.calibration)

    def read(self, kind: AnswerKind, top_k: int | None) -> ParsedDebate:
        return read_debate(self._debate, kind, top_k)
