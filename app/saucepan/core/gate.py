"""The gate: the checks that the leading answer must pass."""

from typing import Any

from saucepan.core.scores import LeaderScores
from saucepan.core.settings import DEFAULT_MIN_SUPPORT, Settings
from saucepan.verdict import Check, CheckName

MIN_VOTES = 2
# Seven votes of ten must meet a minimum of 0.7, however the last bit of the ratio falls.
TOLERANCE = 1e-12


def minimums(settings: Settings, probability: float | None) -> dict[CheckName, float]:
    """The minimums in force."""
    support, chance = settings.min_support, settings.min_probability
    if chance is None and probability is None and settings.target_error is not None:
        # No certificate is in force, so the target cannot be met.
        chance = 1 - settings.target_error
    if chance is not None and probability is None and settings.uncalibrated == "skip":
        support, chance = max(support or 0.0, DEFAULT_MIN_SUPPORT), None
    each: dict[CheckName, float | None] = {
        "min_support": support,
        "min_confidence": settings.min_confidence,
        "min_probability": chance,
    }
    return {name: minimum for name, minimum in each.items() if minimum is not None}


def meets(value: Any, minimum: Any) -> Any:
    """Return whether a score, or each of an array of scores, meets a minimum. NaN meets none."""
    return value >= minimum - TOLERANCE


def falls_short(value: Any, minimum: Any) -> Any:
    """Return whether a score, or each of an array of scores, is below a minimum. NaN is below none."""
    return value < minimum - TOLERANCE


def failures(
    scores: LeaderScores,
    probability: float | None,
    settings: Settings,
    *,
    certified: bool = False,
    weighted: bool = False,
) -> tuple[Check, ...]:
    """Return the checks that fail. Certifying a debate replays this function, so it covers a new check.

    `certified` means that a certificate covers the round, and so the error of its guesses was measured.
    `weighted` means that a certified plan chose the leader, so that one vote is enough, even against others.
    """
    failed = []
    if scores.votes < (fewest := 1 if weighted else MIN_VOTES):
        failed.append(Check("min_votes", scores.votes, fewest))
    if scores.sharing_lead > 1 and not weighted:
        failed.append(Check("tie", scores.sharing_lead, None))
    if scores.guessed and not certified:
        failed.append(Check("guessed", scores.votes, None))
    for name, minimum in minimums(settings, probability).items():
        value = probability if name == "min_probability" else getattr(scores, name.removeprefix("min_"))
        if value is None or not meets(value, minimum):
            failed.append(Check(name, value, minimum))
    return tuple(failed)


def certificate_failures(settings: Settings, probability: float | None, *, certified: bool) -> tuple[Check, ...]:
    """Under a target, fail every round that no certificate covers, unless the profile skips uncalibrated sessions."""
    skipped = probability is None and settings.uncalibrated == "skip"
    return () if settings.target_error is None or certified or skipped else (Check("uncertified", None, None),)
