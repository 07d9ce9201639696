"""What is known of a session.

These structs are the stored format, and are encoded by position: add a field only at the end and with a
default, and never reorder or remove one.
"""

from datetime import datetime

from msgspec import Struct

from saucepan.core.calibration import Calibration, Certificate
from saucepan.core.filter import State
from saucepan.core.settings import ReadingOptions, Settings
from saucepan.core.voting import Tally
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import Action, Check, EntropySource, Reason


class Agent(Struct, frozen=True, array_like=True):
    """One agent in one round. `answer` is a key: two agents agree when their keys are equal."""

    name: str
    answer: str | None = None
    entropy: float | None = None
    entropy_source: EntropySource | None = None
    tokens: int | None = None
    mean_logprob: float | None = None
    model: str | None = None
    error: str | None = None


class Round(Struct, frozen=True, array_like=True):
    """A round, and the verdict that it was given."""

    at: datetime
    final: bool
    agents: tuple[Agent, ...]
    tally: Tally
    state: State
    support: float
    probability: float | None
    failed: tuple[Check, ...]
    reason: Reason
    warnings: tuple[RoundWarning, ...]


class Outcome(Struct, frozen=True, array_like=True):
    """An outcome: the answer with key `answer` is, or is not, the right one."""

    answer: str
    correct: bool
    is_gold: bool
    at: datetime


class Session(Struct, frozen=True, array_like=True):
    """`spellings` shows each key as text; `aliases` leads from a formula's key to an earlier, equal one's."""

    id: str
    created_at: datetime
    expires_at: datetime
    settings: Settings
    calibration: Calibration | None = None
    audited: bool = False
    rounds: tuple[Round, ...] = ()
    spellings: dict[str, str] = {}
    aliases: dict[str, str] = {}
    decided_round: int | None = None
    decided_action: Action = "continue"
    outcome: Outcome | None = None

    @property
    def reading(self) -> ReadingOptions:
        return self.settings.reading

    def shown(self, key: str | None) -> str | None:
        return None if key is None else self.spellings[key]

    def certificate(self, round: int) -> Certificate | None:
        """The certificate that covers that round's verdict, if one does."""
        uncovered = any(n.code in ("uncalibrated", "uncertified") for n in self.rounds[round - 1].warnings)
        return None if uncovered or self.calibration is None else self.calibration.certificate

    def is_right(self, round: int) -> bool | None:
        """Whether that round's leader was right, where the outcome tells."""
        if self.outcome is None:
            return None
        leader = self.rounds[round - 1].tally.leader
        if leader == self.outcome.answer:
            return self.outcome.correct
        return False if self.outcome.correct or leader is None else None


class Answer(Struct, frozen=True):
    """An answer as read: its key, how it is shown, and the text that it was read from."""

    key: str
    shown: str
    source: str


class ParsedRound(Struct, frozen=True):
    """What the reading layer makes of a round. `answers` lists those voted for, first voters first."""

    agents: tuple[Agent, ...]
    answers: tuple[Answer, ...] = ()
    warnings: tuple[RoundWarning, ...] = ()
    # Every agent's entropy was an explicit null.
    entropy_waived: bool = False


class Matches(Struct, frozen=True):
    """A matcher's result. `aliases` replaces the session's: it maps an answer's key to the key of the vote it joins."""

    aliases: dict[str, str] = {}
    warnings: tuple[RoundWarning, ...] = ()
