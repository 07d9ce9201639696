"""The policy: from the gate to continue, stop or escalate."""

from collections.abc import Sequence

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
    "undecided": "continue",
}


def settled(tallies: Sequence[Tally], settings: Settings) -> bool:
    last = tallies[-1]
    repeated = len(tallies) > 1 and bool(last.votes) and last.votes == tallies[-2].votes
    return repeated or last.unanimous(settings.protocol)


def advise(
    tallies: Sequence[Tally],
    scores: LeaderScores,
    settings: Settings,
    calibration: Calibration | None,
    *,
    passed: bool,
    rounds_left: bool,
) -> Reason:
    """The advice for a session that is not audited. `calibration` is None unless it fits the session."""
    if rounds_left and scores.round < settings.min_rounds:
        return "min_rounds"
    if passed:
        return "gate_passed"
    if not rounds_left:
        return "out_of_rounds"
    if settled(tallies, settings) and all(
        failures(best, calibration.probability(best) if calibration else None, settings)
        for best in best_case(scores, tallies[-1], settings)
    ):
        return "gate_unreachable"
    return "undecided"
