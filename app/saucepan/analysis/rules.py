"""What a stopping rule would have accepted and saved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from saucepan.analysis.estimators import first_unanimous
from saucepan.answers.kinds import matcher_for
from saucepan.certify.debates import Debate, cost_of
from saucepan.certify.spending import Spending
from saucepan.core import panels
from saucepan.core.gate import minimums
from saucepan.core.records import Agent, Matches, ParsedRound, Session
from saucepan.core.session import add_round


class Ending(NamedTuple):
    """The round of `session` in which a rule ends it, and whether the rule accepts that round's answer."""

    session: Session
    round: int
    accepted: bool


Rule = Callable[[Session], Ending]


class RuleResult(Spending, frozen=True):
    """What a rule would have done, as fractions of `debates`. An answer not known to be right counts as wrong."""

    debates: int
    accuracy: float
    accepted: float
    accepted_error: float | None
    rounds_saved: float
    tokens_saved: float | None

    @property
    def accepted_count(self) -> int:
        return round(self.accepted * self.debates)


def policy(session: Session) -> Ending:
    if session.settings.is_panel and session.ran_in_full:
        session = _following_ask(session)
    return Ending(session, session.decided_round or len(session.rounds), session.decided_action == "stop")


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
    return Ending(session, len(session.rounds), bool(session.rounds[-1].tally.votes))


def unanimity(session: Session) -> Ending:
    number = first_unanimous(session)
    return Ending(session, number or len(session.rounds), number is not None)


PLAIN_RULES: dict[str, Rule] = {"every_round": every_round, "unanimity": unanimity}


def gate_name(sessions: Sequence[Session]) -> str:
    """Return the minimums in force, such as "min_support 0.7". Of several gates, it names the most common."""
    gates = Counter(tuple(minimums(each.settings, each.rounds[-1].probability).items()) for each in sessions)
    name = " and ".join(f"{check} {minimum:g}" for check, minimum in gates.most_common(1)[0][0]) or "any two votes"
    return name if len(gates) == 1 else f"{name}, the most common of {len(gates):,} gates"


def result(debates: Sequence[Debate], endings: Sequence[Ending]) -> RuleResult:
    used = [agent for session, number, _ in endings for round in session.rounds[:number] for agent in round.agents]
    logged = [agent for debate in debates for round in debate.voted.rounds for agent in round.agents]
    right = [bool(session.is_right(number)) for session, number, _ in endings]
    accepted = [is_right for is_right, ending in zip(right, endings, strict=True) if ending.accepted]
    # A panel's members answer once, so it saves calls and no rounds.
    rounds = [(d.voted.rounds, e.round) for d, e in zip(debates, endings, strict=True) if not d.settings.is_panel]
    return RuleResult(
        **asdict(Spending.from_totals(debates, len(used), cost_of(used))),
        debates=len(debates),
        accuracy=sum(right) / len(debates),
        accepted=len(accepted) / len(debates),
        accepted_error=accepted.count(False) / len(accepted) if accepted else None,
        rounds_saved=1 - sum(number for _, number in rounds) / sum(len(each) for each, _ in rounds) if rounds else 0.0,
        tokens_saved=1 - _tokens(used) / _tokens(logged) if _tokens(logged) else None,
    )


def by_segment(debates: Sequence[Debate], endings: Sequence[Ending]) -> dict[str, RuleResult]:
    """Return the result in each segment, the largest first. Debates with no segment are left out."""
    places = defaultdict(list)
    for place, debate in enumerate(debates):
        if debate.settings.segment is not None:
            places[debate.settings.segment].append(place)
    return {
        segment: result([debates[place] for place in own], [endings[place] for place in own])
        for segment, own in sorted(places.items(), key=lambda item: (-len(item[1]), item[0]))
    }


def _tokens(agents: Sequence[Agent]) -> int:
    return sum(agent.tokens or agent.output_tokens or 0 for agent in agents)
