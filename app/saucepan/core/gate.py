"""The gate: the checks that the leading answer must pass."""

from typing import Literal

from msgspec import Struct

from saucepan.core.scores import LeaderScores
from saucepan.core.settings import DEFAULT_MIN_SUPPORT, Settings

MIN_VOTES = 2
# Seven votes of ten must meet a minimum of 0.7, however the last bit of the ratio falls.
TOLERANCE = 1e-12

# `unchecked` is only in a client's degraded verdict, where the session's real gate is not known.
CheckName = Literal["min_votes", "tie", "min_support", "min_confidence", "min_probability", "answer", "unchecked"]


class Check(Struct, frozen=True):
    """A check that fell short. For `tie`, `value` is how many answers share the lead."""

    check: CheckName
    value: int | float | str | None
    minimum: int | float | None


class Gate(Struct, frozen=True):
    passed: bool
    failed: tuple[Check, ...]


def minimums(settings: Settings, probability: float | None) -> dict[CheckName, float]:
    """The minimums in force."""
    support, chance = settings.min_support, settings.min_probability
    if chance is not None and probability is None and settings.uncalibrated == "skip":
        support, chance = max(support or 0.0, DEFAULT_MIN_SUPPORT), None
    each: dict[CheckName, float | None] = {
        "min_support": support,
        "min_confidence": settings.min_confidence,
        "min_probability": chance,
    }
    return {name: minimum for name, minimum in each.items() if minimum is not None}


def failures(scores: LeaderScores, probability: float | None, settings: Settings) -> tuple[Check, ...]:
    failed = []
    if scores.votes < MIN_VOTES:
        failed.append(Check("min_votes", scores.votes, MIN_VOTES))
    if scores.sharing_lead > 1:
        failed.append(Check("tie", scores.sharing_lead, None))
    for name, minimum in minimums(settings, probability).items():
        value = probability if name == "min_probability" else getattr(scores, name.removeprefix("min_"))
        if value is None or value < minimum - TOLERANCE:
            failed.append(Check(name, value, minimum))
    return tuple(failed)
