"""What a stopping rule would have accepted and saved."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from saucepan.analysis.estimators import first_unanimous
from saucepan.answers.kinds import matcher_for
from saucepan.certify.debates import Debate
from saucepan.certify.results import Ending, Result
from saucepan.core import panels
from saucepan.core.gate import minimums
from saucepan.core.records import Matches, ParsedRound, Session
from saucepan.core.session import add_round


def ending(session: Session, number: int, *, accepted: bool) -> Ending:
    return Ending([round.agents for round in session.rounds[:number]], accepted, session.is_right(number))


def policy(session: Session) -> Ending:
    if session.settings.is_panel and session.ran_in_full:
        session = _following_ask(session)
    return ending(session, session.decided_round or len(session.rounds), accepted=session.decided_action == "stop")


def _following_ask(panel: Session) -> Session:
    """Return a panel that was asked in full as it would have run with no audit, asking only whom `ask` names."""
    replies = {agent.name: agent for agent in panels.members(panel, len(panel.rounds))}
    session = replace(panel, rounds=(), audited=False, decided_round=None, decided_action="continue")
    matches = Matches(panel.aliases)
    may_regroup = matcher_for(panel.reading).may_regroup(matches)
    while names := panels.next_ask(session):
        step = panels.as_step(session, ParsedRound(tuple(replies[name] for name in names)))
        session = add_round(session, step, matches, final=False, now=panel.created_at, may_regroup=may_regroup).session
    return session


def every_round(session: Session) -> Ending:
    return ending(session, len(session.rounds), accepted=bool(session.rounds[-1].tally.votes))


def unanimity(session: Session) -> Ending:
    number = first_unanimous(session)
    return ending(session, number or len(session.rounds), accepted=number is not None)


PLAIN_RULES = {"every_round": every_round, "unanimity": unanimity}


def gate_name(sessions: Sequence[Session]) -> str:
    """Return the minimums in force, such as "min_support 0.7". Of several gates, it names the most common."""
    gates = Counter(tuple(minimums(each.settings, each.rounds[-1].probability).items()) for each in sessions)
    name = " and ".join(f"{check} {minimum:g}" for check, minimum in gates.most_common(1)[0][0]) or "any two votes"
    return name if len(gates) == 1 else f"{name}, the most common of {len(gates):,} gates"


def by_segment(debates: Sequence[Debate], endings: Sequence[Ending]) -> dict[str, Result]:
    """Return the result in each segment, the largest first. Debates with no segment are left out."""
    places = defaultdict(list)
    for place, debate in enumerate(debates):
        if debate.settings.segment is not None:
            places[debate.settings.segment].append(place)
    return {
        segment: Result.of([debates[place] for place in own], [endings[place] for place in own])
        for segment, own in sorted(places.items(), key=lambda item: (-len(item[1]), item[0]))
    }
