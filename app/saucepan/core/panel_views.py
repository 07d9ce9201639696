"""What a caller sees of a panel before its verdicts: the profile's plan, and a session's next step."""

from msgspec import Struct

from saucepan.core import panels
from saucepan.core.records import Session


class PlanView(Struct, frozen=True):
    """The names that each step asks, for as long as a session goes on.

    A calibration adds `shares`, the expected share of sessions that reach each step, and `costs`, the dollars that each
    step's calls cost in such a session.
    """

    steps: tuple[tuple[str, ...], ...]
    shares: tuple[float, ...] | None = None
    costs: tuple[float | None, ...] | None = None


class NextStep(Struct, frozen=True):
    """The names to call for `round`, and the whole panel. `ask` is empty once it is done. A debate has neither."""

    session: str
    round: int
    ask: tuple[str, ...] | None
    agents: tuple[str, ...] | None
    profile_version: int


def plan_view(session: Session) -> PlanView:
    steps = tuple(panels.steps_of(session.settings, session.calibration))
    planned = session.calibration.plan.steps if session.calibration and session.calibration.plan else ()
    if steps != tuple(step.agents for step in planned):
        return PlanView(steps)
    return PlanView(steps, tuple(step.share for step in planned), tuple(step.cost for step in planned))


def next_step(session: Session) -> NextStep:
    settings, number = session.settings, len(session.rounds) + 1
    return NextStep(session.id, number, panels.next_ask(session), settings.agents, settings.profile_version)
