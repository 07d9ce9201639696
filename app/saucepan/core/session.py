"""A session's life: beginning it, adding a round, and labelling it."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from saucepan.core import filter as sauce
from saucepan.core.calibration import Calibration, Source, Traffic
from saucepan.core.events import Change, Decided, Event, Labelled, RoundAdded
from saucepan.core.gate import failures
from saucepan.core.policy import ACTIONS, advise
from saucepan.core.records import Agent, Answer, Matches, Outcome, ParsedRound, Round, Session
from saucepan.core.scores import LeaderScores, score_leader
from saucepan.core.settings import Settings, check
from saucepan.core.voting import Tally, count
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid

# In a team where others are named, a voter that is not may be any model.
UNNAMED_MODEL = "(unnamed)"


def hash_fraction(purpose: str, name: str) -> float:
    """A number in [0, 1) that depends on `name` alone, and is independent between purposes."""
    digest = hashlib.sha256(f"{purpose}:{name}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def new_session(id: str, settings: Settings, calibration: Calibration | None, now: datetime) -> Session:
    """A session with no rounds yet."""
    check(settings, calibrated=calibration is not None)
    audited = settings.audit_rate > 0 and hash_fraction("audit", id) < settings.audit_rate
    return Session(id, now, now, settings, calibration, audited)


def add_round(session: Session, parsed: ParsedRound, matches: Matches, *, final: bool, now: datetime) -> Change:
    settings, earlier = session.settings, session.rounds
    session = remember_answers(replace(session, aliases=matches.aliases), parsed.answers)
    agents = parsed.agents
    if session.aliases:
        agents = tuple(replace(a, answer=session.aliases.get(a.answer or "", a.answer)) for a in agents)

    warnings = [*parsed.warnings, *matches.warnings]
    size = _team_size(session, len(agents), warnings)
    tally = Tally(count(a.answer for a in agents), len(agents), size, _entropy(parsed, settings, warnings))
    tallies = [*(round.tally for round in earlier), tally]
    before = earlier[-1].state if earlier else sauce.start(settings.filter)
    state = sauce.step(before, settings.filter, tally.agreement, tally.entropy)
    scores = score_leader(tallies, state, settings)

    calibration = _fitting_calibration(session, agents, tally, warnings)
    probability = calibration.probability(scores) if calibration else None
    failed = failures(scores, probability, settings)
    rounds_left = not final and state.rounds < settings.max_rounds
    reason = advise(tallies, scores, settings, calibration, passed=not failed, rounds_left=rounds_left)
    events: list[Event] = [RoundAdded(state.rounds)]
    if session.decided_round is None and ACTIONS[reason] != "continue":
        events.append(Decided(state.rounds))
        session = replace(session, decided_round=state.rounds, decided_action=ACTIONS[reason])
    if session.audited and rounds_left and reason != "min_rounds":
        reason = "audit"

    round = Round(now, final, agents, tally, state, scores.support, probability, failed, reason, (*warnings,))
    return Change(_retained(replace(session, rounds=(*earlier, round)), now), tuple(events))


def set_outcome(
    session: Session, answer: Answer, matches: Matches, *, correct: bool, is_gold: bool, now: datetime
) -> Change:
    """Set the outcome, in place of any earlier one."""
    answer = replace(answer, key=matches.aliases.get(answer.key, answer.key))
    if old := session.outcome:
        voted = {key for round in session.rounds for key in round.tally.votes}
        spellings = {key: text for key, text in session.spellings.items() if key in voted}
        aliases = {key: same for key, same in session.aliases.items() if same in voted}
        if old.answer != session.aliases.get(answer.key, answer.key):
            session = replace(session, spellings=spellings, aliases=aliases)
    session = remember_answers(session, [answer])
    outcome = Outcome(session.aliases.get(answer.key, answer.key), correct, is_gold, now)
    return Change(_retained(replace(session, outcome=outcome), now), (Labelled(outcome, old),))


def remember_answers(session: Session, answers: Iterable[Answer]) -> Session:
    """Record how each answer that begins a new vote is shown."""
    spellings = dict(session.spellings)
    for answer in answers:
        if answer.key not in spellings and answer.key not in session.aliases:
            # Long answers that differ only past the part that is kept must still be told apart.
            clash = answer.shown in spellings.values()
            spellings[answer.key] = f"{answer.shown[:-11]}… {answer.key[-9:]}" if clash else answer.shown
    return replace(session, spellings=spellings)


def scores_at(session: Session, number: int) -> LeaderScores:
    rounds = session.rounds[:number]
    return score_leader([round.tally for round in rounds], rounds[-1].state, session.settings)


def traffic(rounds: Sequence[tuple[Sequence[Agent], Tally]]) -> Traffic:
    """Who took part in `rounds`, each given as its agents and its tally."""
    agents = [agent for listed, _ in rounds for agent in listed]
    sources: set[Source] = {agent.entropy_source for agent in agents if agent.entropy_source}
    if any(all(agent.entropy is None for agent in listed) for listed, _ in rounds):
        sources.add("assumed")
    models = {agent.model for agent in agents if agent.model}
    if models and any(agent.answer and not agent.model for agent in agents):
        models.add(UNNAMED_MODEL)
    first, first_tally = rounds[0]
    return Traffic(
        models=frozenset(models),
        team_sizes=frozenset(tally.team_size for _, tally in rounds),
        entropy_sources=frozenset(sources),
        incomplete=len(first) < first_tally.team_size or any(a.error and not a.model for a in first),
    )


def _team_size(session: Session, listed: int, warnings: list[RoundWarning]) -> int:
    if (fixed := session.settings.team_size) is not None:
        if listed > fixed:
            raise invalid("agents", f"lists {listed} agents, but team_size is {fixed}")
        return fixed
    known = session.rounds[-1].tally.team_size if session.rounds else listed
    if listed > known:
        warnings.append(RoundWarning("team_grew", None, f"{known} to {listed}"))
    return max(known, listed)


def _entropy(parsed: ParsedRound, settings: Settings, warnings: list[RoundWarning]) -> float:
    if entropies := [agent.entropy for agent in parsed.agents if agent.entropy is not None]:
        return sum(entropies) / len(entropies)
    if settings.assumed_entropy is None:
        raise invalid(
            "agents",
            "have no usable logprobs or entropy, and assumed_entropy is null; request top_logprobs=20",
            code="no_entropy",
        )
    if not parsed.entropy_waived:
        warnings.append(RoundWarning("assumed_entropy", None, f"{settings.assumed_entropy:g}"))
    return settings.assumed_entropy


def _fitting_calibration(
    session: Session, agents: Sequence[Agent], tally: Tally, warnings: list[RoundWarning]
) -> Calibration | None:
    if (calibration := session.calibration) is None:
        return None
    rounds = [*((round.agents, round.tally) for round in session.rounds), (agents, tally)]
    if why := calibration.mismatch(session.settings, traffic(rounds), len(rounds)):
        warnings.append(RoundWarning("uncalibrated", None, why))
        return None
    if calibration.certificate and (name := calibration.certificate.first_override(session.settings)):
        warnings.append(RoundWarning("uncertified", None, name))
    return calibration


def _retained(session: Session, now: datetime) -> Session:
    retention = session.settings.retention
    days = retention.days
    if session.audited or session.decided_action == "escalate":
        days = max(days, retention.review_days)
    if session.outcome:
        days = max(days, retention.labelled_days)
    return replace(session, expires_at=max(session.expires_at, now + timedelta(days)))
