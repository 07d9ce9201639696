"""The policy: from the gate to continue, stop or escalate.

`conditions` is its one definition. A session applies it to booleans, and certifying applies it to arrays of them.
"""

from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from saucepan.core.calibration import Calibration
from saucepan.core.gate import failures
from saucepan.core.scores import LeaderScores, best_case
from saucepan.core.settings import Settings
from saucepan.core.voting import Tally
from saucepan.verdict import Action, Reason

ACTIONS: dict[Reason, Action] = {
    "min_rounds": "continue",
    "audit": "continue",
    "gate_passed": "stop",
    "out_of_rounds": "escalate",
    "gate_unreachable": "escalate",
    "gate_unlikely": "escalate",
    "undecided": "continue",
}


class _Flag(Protocol):
    def __and__(self, other: Self, /) -> Self: ...


# A boolean, or an array with one for each of many rounds.
Flag = TypeVar("Flag", bound=_Flag)


class Stage(NamedTuple, Generic[Flag]):
    """How far a session has come, whatever its gate is."""

    # Rounds are left, and this one is below `min_rounds`.
    early: Flag
    last: Flag
    # The leader is not expected to change.
    settled: Flag


def conditions(stage: Stage[Flag], *, passed: Flag, out_of_reach: Flag, unlikely: Flag) -> dict[Reason, Flag]:
    """Return the condition for each reason. The first that holds is the advice, and otherwise it is `undecided`.

    `out_of_reach` means that the gate would fail even if all later votes were for the leader. `unlikely` means that
    the probability is below the certificate's bound for giving up.
    """
    return {
        "min_rounds": stage.early,
        "gate_passed": passed,
        "out_of_rounds": stage.last,
        "gate_unreachable": stage.settled & out_of_reach,
        "gate_unlikely": unlikely,
    }


def advise(stage: Stage[bool], *, passed: bool, out_of_reach: bool, unlikely: bool) -> Reason:
    """Return the advice for a session that is not audited."""
    each = conditions(stage, passed=passed, out_of_reach=out_of_reach, unlikely=unlikely)
    return next((reason for reason, holds in each.items() if holds), "undecided")


def debate_stage(tallies: Sequence[Tally], settings: Settings, *, final: bool) -> Stage[bool]:
    """Return the stage after the last of `tallies`. A debate has settled if it is unanimous or its votes repeat."""
    tally, last = tallies[-1], final or len(tallies) >= settings.max_rounds
    repeated = len(tallies) > 1 and bool(tally.votes) and tally.votes == tallies[-2].votes
    return Stage(not last and len(tallies) < settings.min_rounds, last, repeated or tally.unanimous(settings.protocol))


def is_out_of_reach(scores: LeaderScores, tally: Tally, settings: Settings, calibration: Calibration | None) -> bool:
    """Return whether no later round of a debate could pass the gate. `calibration` is None unless it fits."""
    return all(
        failures(best, calibration.probability(best) if calibration else None, settings)
        for best in best_case(scores, tally, settings)
    )
