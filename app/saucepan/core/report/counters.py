"""What one session adds to its profile's counters.

A write changes the counters by the difference between the session's counts after and before it, in the same atomic
step. So a retry adds nothing, a corrected label replaces the earlier one, and expiry or deletion takes nothing away.
"""

import operator
from collections.abc import Iterable, Sequence
from datetime import UTC, date
from typing import NamedTuple

from saucepan.core.open_rounds import MISSING
from saucepan.core.panels import NO_REPLY
from saucepan.core.policy import ACTIONS
from saucepan.core.records import Agent, Session

# Money is counted in whole units, so that sums do not depend on the order of the writes.
UNITS_PER_DOLLAR = 10**10

# A profile has one row of counters for each day and segment. A segment's own row is its name after this prefix.
SEGMENT_PREFIX = "="
NO_SEGMENT = "none"
OTHER_SEGMENTS = "other"


class Counts(NamedTuple):
    """One row of counters. They are stored by position, so add one only at the end."""

    sessions: int = 0
    accepted: int = 0
    escalated: int = 0
    checked: int = 0
    wrong: int = 0
    calls: int = 0
    calls_saved: int = 0
    cost: int = 0
    cost_saved: int = 0
    # Calls whose cost is unknown, and calls that were saved at an unknown price.
    unpriced_calls: int = 0
    unpriced_calls_saved: int = 0

    @classmethod
    def parse(cls, text: str | bytes) -> "Counts":
        return cls(*map(int, text.split()))

    def as_text(self) -> str:
        """Return the numbers as both stores keep them. As text, no sum can overflow."""
        return " ".join(map(str, self))


class CounterRow(NamedTuple):
    """The counts of a profile's sessions that began on one day, or a change to them."""

    profile: str
    day: date
    row: str
    counts: Counts


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def counter_change(before: Session | None, after: Session) -> CounterRow | None:
    """Return what a write adds to the counters, or None if it changes none."""
    if after.counter_row is None or after is before:
        return None
    change = Counts(*map(operator.sub, counts_of(after), counts_of(before) if before else Counts()))
    day = after.created_at.astimezone(UTC).date()
    return CounterRow(after.settings.profile, day, after.counter_row, change) if any(change) else None


def counts_of(session: Session) -> Counts:
    if not session.rounds:
        return Counts()
    calls = [agent for round in session.rounds for agent in round.agents if agent.error not in (MISSING, NO_REPLY)]
    costs, saved = [agent.cost for agent in calls], _saved_calls(session, calls)
    accepted, right = session.decided_action == "stop", None
    if accepted and session.audited and session.outcome and session.outcome.source != "model":
        right = session.is_right(session.decided_round or 0)
    return Counts(
        sessions=1,
        accepted=int(accepted),
        escalated=int(session.decided_action == "escalate"),
        checked=int(right is not None),
        wrong=int(right is False),
        calls=len(costs),
        calls_saved=len(saved),
        cost=_known_units(costs),
        cost_saved=_known_units(saved),
        unpriced_calls=costs.count(None),
        unpriced_calls_saved=saved.count(None),
    )


def _saved_calls(session: Session, calls: Sequence[Agent]) -> list[float | None]:
    """Return the expected cost of each further call that the full budget would have taken."""
    last, settings = session.rounds[-1], session.settings
    # Calls that the caller never meant to make, or may still make, are no saving.
    if ACTIONS[last.reason] == "continue" or last.final or session.ran_in_full:
        return []
    if not settings.is_panel:
        team = last.tally.listed if settings.protocol == "dylan" else last.tally.team_size
        return [_mean_cost(last.agents)] * team * (settings.max_rounds - len(session.rounds))
    asked = {agent.name for round in session.rounds for agent in round.agents}
    members = session.calibration.plan.members if session.calibration and session.calibration.plan else {}
    usual = {name: member.cost for name, member in members.items() if member.cost is not None}
    return [usual.get(name, _mean_cost(calls)) for name in settings.agents or () if name not in asked]


def _mean_cost(agents: Sequence[Agent]) -> float | None:
    known = [agent.cost for agent in agents if agent.cost is not None]
    return sum(known) / len(known) if known else None


def _known_units(costs: Iterable[float | None]) -> int:
    return round(sum(filter(None, costs)) * UNITS_PER_DOLLAR)
