"""How far a panel's replies take its plan.

The plan is always replayed from its first step, so replies give the same verdict however they were posted.
"""

from collections.abc import Sequence
from typing import NamedTuple

from saucepan.core.calibration import Certificate
from saucepan.core.gate import falls_short, meets
from saucepan.core.plans import Plan
from saucepan.core.records import Agent
from saucepan.verdict import Check


class Progress(NamedTuple):
    """The leader after the last step that counts. `unasked` is the number of members in the steps after it."""

    leader: str | None
    probability: float
    unasked: int
    # The probability is beyond one of the certificate's bounds for that step.
    accepts: bool
    gives_up: bool

    def failures(self) -> tuple[Check, ...]:
        """Return the check that fails if the plan wants more replies before it accepts."""
        return (Check("unasked", self.unasked, None),) if self.unasked and not self.accepts else ()


def follow(plan: Plan, certificate: Certificate | None, agents: Sequence[Agent]) -> Progress | str:
    """Return the progress, or why the plan does not fit these replies. Without a certificate, it never ends early."""
    if changed := plan.changed_model(agents):
        return changed
    replies = {agent.name: agent for agent in agents}
    progress: Progress | str = f"its plan begins with {', '.join(plan.steps[0].agents)}"[:300]
    unasked = sum(len(step.agents) for step in plan.steps)
    for index, step in enumerate(plan.steps):
        if any(name not in replies for name in step.agents):
            break
        if missing := plan.missing_sureness(index, replies):
            return missing
        leader, probability = plan.weigh(index, replies)
        unasked -= len(step.agents)
        bounds = certificate.bounds_in(index + 1) if certificate else None
        accepts = bool(bounds and bounds.accept is not None and meets(probability, bounds.accept))
        gives_up = bool(bounds and falls_short(probability, bounds.give_up))
        progress = Progress(leader, probability, unasked, accepts, gives_up)
        if accepts or gives_up:
            break
    return progress
