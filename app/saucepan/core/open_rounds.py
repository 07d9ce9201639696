"""A round whose agents post one at a time. Once it is complete or overdue, it is applied like any other."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from saucepan.core import panels
from saucepan.core.limits import MAX_ANSWER_TEXT_CHARS
from saucepan.core.ordering import is_same_agent
from saucepan.core.records import Agent, Answer, OpenRound, ParsedRound, PendingAgent, Session
from saucepan.core.session import extend_retention
from saucepan.core.views import verdict
from saucepan.core.warnings import RoundWarning
from saucepan.core.wording import counted
from saucepan.errors import Conflict, invalid

MISSING = "did not post before the round closed"


def pending_agent(parsed: ParsedRound, *, final: bool) -> PendingAgent:
    """Return what is stored of a parsed round that has one agent."""
    if len(parsed.agents) > 1:
        raise invalid("response", "has several choices; post each choice as an agent of its own")
    # One character more than the session keeps shows that the answer was longer.
    answer = next((replace(a, source=a.source[: MAX_ANSWER_TEXT_CHARS + 1], spans=()) for a in parsed.answers), None)
    return PendingAgent(parsed.agents[0], answer, parsed.warnings, parsed.entropy_waived, parsed.widths, final)


def add_agent(session: Session, pending: PendingAgent, expected: int | None, now: datetime) -> Session:
    """Add an agent to the open round, and open one if there is none. A retry returns `session` itself."""
    number = len(session.rounds) + 1
    if session.settings.is_panel:
        panels.check_names(session, [pending.agent], "agent")
    if (open_round := session.open_round) is None:
        closes_at = now + timedelta(seconds=session.settings.round_seconds)
        open_round = OpenRound(_checked_size(session, expected), closes_at)
    elif expected not in (None, open_round.expected):
        raise Conflict(
            f"round {number} was opened for {counted(open_round.expected, 'agent')}; send that as `expected`",
            pointer="/expected",
            expected_round=number,
        )
    for stored in open_round.agents:
        if stored.agent.name == pending.agent.name:
            if stored.final == pending.final and is_same_agent(stored.agent, pending.agent, {}):
                return session
            raise Conflict(
                f"this agent has already posted other content in round {number}; an agent votes once a round",
                expected_round=number,
            )
    agents = sorted([*open_round.agents, pending], key=lambda each: each.agent.name)
    session = replace(session, open_round=replace(open_round, agents=tuple(agents)))
    return extend_retention(session, open_round.closes_at)


def is_due(open_round: OpenRound, now: datetime) -> bool:
    """Return whether the round has all of its agents, or has reached its deadline."""
    return len(open_round.agents) == open_round.expected or open_round.closes_at <= now


def as_whole_round(open_round: OpenRound, *, is_panel: bool) -> ParsedRound:
    """Return the agents as if they had been posted together. Each missing one is listed as having failed."""
    posted = open_round.agents
    answers: dict[str, Answer] = {}
    for pending in posted:
        if pending.answer:
            answers.setdefault(pending.answer.key, pending.answer)
    # A panel knows its missing members by name, and adds them itself.
    absent = 0 if is_panel else open_round.expected - len(posted)
    missing = [Agent(f"(missing {n + 1})", tokens=0, error=MISSING) for n in range(absent)]
    warnings = [warning for pending in posted for warning in pending.warnings]
    if missing:
        warnings.append(RoundWarning("missing_agents", None, counted(len(missing), "agent")))
    return ParsedRound(
        agents=(*(pending.agent for pending in posted), *missing),
        answers=tuple(answers.values()),
        warnings=tuple(warnings),
        entropy_waived=all(pending.entropy_waived for pending in posted),
        widths=tuple(width for pending in posted for width in pending.widths),
    )


def check_late_agent(session: Session, number: int, agent: Agent) -> None:
    """Refuse an agent for a round that is closed, unless it is a retry of one that the round has."""
    for stored in session.rounds[number - 1].agents:
        if stored.name == agent.name and is_same_agent(stored, agent, {}):
            return
    raise Conflict(
        f"round {number} is closed, so this agent's output was not counted; use the round's verdict",
        code="round_closed",
        expected_round=len(session.rounds) + 1,
        verdict=verdict(session, number),
    )


def check_not_open(session: Session, number: int) -> None:
    """Refuse a whole round while agents are posting that round one at a time."""
    if session.open_round and number == len(session.rounds) + 1:
        raise Conflict(
            f"round {number} is open, and its agents are posting one at a time; post the others the same way",
            code="round_open",
            expected_round=number,
        )


def _checked_size(session: Session, expected: int | None) -> int:
    team_size = len(session.settings.agents or ()) or session.settings.team_size
    if (size := expected or len(panels.next_ask(session) or ()) or team_size) is None:
        raise invalid("expected", "is required unless the session has a team_size: say how many agents this round has")
    if team_size and size > team_size:
        raise invalid("expected", f"is {size}, but team_size is {team_size}")
    return size
