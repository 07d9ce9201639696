"""What a caller sees of a panel before its verdicts: the profile's plan, and a session's next step."""

from msgspec import Struct

from saucepan.core import panels
from saucepan.core.records import Session


class PlanView(Struct, frozen=True):
    """The names that each step asks, for as long as a session goes on."""

    steps: tuple[tuple[str, ...], ...]


class NextStep(Struct, frozen=True):
    """The names to call for `round`. `ask` is empty once the session is done, and null in a debate."""

    session: str
    round: int
    ask: tuple[str, ...] | None
    profile_version: int


def plan_view(session: Session) -> PlanView:
    return PlanView(tuple(panels.steps_of(session.settings, session.calibration)))


def next_step(session: Session) -> NextStep:
    return NextStep(session.id, len(session.rounds) + 1, panels.next_ask(session), session.settings.profile_version)
