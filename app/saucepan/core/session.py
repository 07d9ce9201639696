"""Beginning a session, and adding a round to it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from saucepan.core import filter as sauce
from saucepan.core import panels
from saucepan.core.advice import ScoredRound, advise_plan, advise_round, plan_progress
from saucepan.core.calibration import Calibration
from saucepan.core.digests import hash_fraction
from saucepan.core.events import Change, Decided, Event, RoundAdded
from saucepan.core.evidence import leader_evidence
from saucepan.core.limits import MAX_ANSWER_CHARS, MAX_ANSWER_TEXT_CHARS
from saucepan.core.policy import ACTIONS
from saucepan.core.records import RULES, Agent, Answer, Matches, ParsedRound, Round, Session
from saucepan.core.scores import LeaderScores, score_leader
from saucepan.core.settings import Settings, check
from saucepan.core.voting import Tally, count
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid

# Takes the leading answer and each voter's answer. Returns how many voters have the leader's value in each field.
FieldCounter = Callable[[str, Sequence[str]], dict[str, int] | None]


def new_session(id: str, settings: Settings, calibration: Calibration | None, now: datetime) -> Session:
    """Return a session with no rounds. Under a `target_error`, it uses a calibration only if that certifies it."""
    check(settings, calibrated=calibration is not None)
    if calibration and settings.target_error is not None:
        certificate = calibration.certificate
        if certificate is None or certificate.target_error > settings.target_error:
            calibration = None
    audited = settings.always_audit or (settings.audit_rate > 0 and hash_fraction("audit", id) < settings.audit_rate)
    return Session(id, now, now, settings, calibration, audited, rules=RULES)


def add_round(
    session: Session,
    parsed: ParsedRound,
    matches: Matches,
    *,
    final: bool,
    now: datetime,
    count_fields: FieldCounter | None = None,
    may_regroup: bool = False,
) -> Change:
    """Count the round's votes, update the filter, and give the advice.

    A panel's round comes from `panels.as_step`. `may_regroup` means that later answers could regroup its votes.
    """
    settings, number = session.settings, len(session.rounds) + 1
    session = _remember_answers(session, parsed.answers, matches)
    posted = tuple(map(session.as_voter, parsed.agents)) if session.aliases else parsed.agents
    # A panel is scored as one round of all its members so far.
    earlier, agents = ((), panels.members(session, number, posted)) if settings.is_panel else (session.rounds, posted)

    warnings = [*parsed.warnings, *_top_k_warnings(parsed.widths), *matches.warnings]
    size = _team_size(session, len(agents), warnings)
    entropy = _entropy(agents, settings, warnings, waived=parsed.entropy_waived)
    progress = plan_progress(session, agents, warnings)
    tally = Tally(count(a.answer for a in agents), len(agents), size, entropy, progress.leader if progress else None)
    tallies = [*(round.tally for round in earlier), tally]
    before = earlier[-1].state if earlier else sauce.start(settings.filter)
    state = sauce.step(before, settings.filter, tally.agreement, tally.entropy)
    scores = replace(score_leader(tallies, state, settings), guessed=_is_guessed(tally.leader, agents))
    if session.calibration and session.calibration.curves:
        first_round = earlier[0].agents if earlier else agents
        scores = replace(scores, evidence=leader_evidence(first_round, agents, tally.leader, tallies[0].team_size))

    scored = ScoredRound(earlier, agents, tally, scores, final, may_regroup)
    advice = advise_plan(session, scored, progress, warnings) if progress else advise_round(session, scored, warnings)
    reason, events = advice.reason, list[Event]([RoundAdded(number)])
    if session.decided_round is None and ACTIONS[reason] != "continue":
        events.append(Decided(number))
        session = replace(session, decided_round=number, decided_action=ACTIONS[reason])
    if session.audited and not advice.stage.last and not advice.stage.early:
        reason = "audit"
    ask = None
    if settings.is_panel:
        ask = panels.to_ask(session, {a.name for a in agents}, number + 1) if ACTIONS[reason] == "continue" else ()

    answer_text = fields = None
    if leader := tally.leader:
        given = {answer.key: answer for answer in parsed.answers}
        first = given[next(agent.own_answer for agent in agents if agent.answer == leader) or leader]
        if first.source != matches.shown.get(leader, session.spellings[leader]):
            answer_text = first.source[:MAX_ANSWER_TEXT_CHARS]
        if count_fields:
            fields = count_fields(session.wording(leader), [given[a.own_answer].shown for a in agents if a.own_answer])
    round = Round(
        now,
        final,
        posted,
        tally,
        state,
        scores.support,
        advice.probability,
        advice.failed,
        reason,
        tuple(warnings),
        certified=advice.certified,
        shown=matches.shown or None,
        answer_text=answer_text,
        fields=fields,
        evidence=advice.evidence,
        ask=ask,
    )
    return Change(
        extend_retention(replace(session, rounds=(*session.rounds, round), open_round=None), now), tuple(events)
    )


def extend_retention(session: Session, now: datetime) -> Session:
    """Return the session with the expiry that a change at `now` gives it."""
    retention = session.settings.retention
    days = retention.days
    if session.audited or session.decided_action == "escalate":
        days = max(days, retention.review_days)
    if session.outcome:
        days = max(days, retention.labelled_days)
    return replace(session, expires_at=max(session.expires_at, now + timedelta(days)))


def scored_rounds(session: Session, number: int) -> tuple[Round, ...]:
    """Return the rounds that the scores of round `number` come from. A panel has one, of all its members so far."""
    if session.settings.is_panel:
        return (replace(session.rounds[number - 1], agents=panels.members(session, number)),)
    return session.rounds[:number]


def scores_at(session: Session, number: int) -> LeaderScores:
    rounds = scored_rounds(session, number)
    first, last = rounds[0], rounds[-1]
    scores = score_leader([round.tally for round in rounds], last.state, session.settings)
    evidence = leader_evidence(first.agents, last.agents, last.tally.leader, first.tally.team_size)
    return replace(scores, evidence=evidence, guessed=_is_guessed(last.tally.leader, last.agents))


def _is_guessed(leader: str | None, agents: Sequence[Agent]) -> bool:
    return leader is not None and all(agent.found_by == "guess" for agent in agents if agent.answer == leader)


def _team_size(session: Session, listed: int, warnings: list[RoundWarning]) -> int:
    if session.settings.agents:
        return len(session.settings.agents)
    if (fixed := session.settings.team_size) is not None:
        if listed > fixed:
            raise invalid("agents", f"lists {listed} agents, but team_size is {fixed}")
        return fixed
    known = session.rounds[-1].tally.team_size if session.rounds else listed
    if listed > known:
        warnings.append(RoundWarning("team_grew", None, f"{known} to {listed}"))
    return max(known, listed)


def _entropy(agents: Sequence[Agent], settings: Settings, warnings: list[RoundWarning], *, waived: bool) -> float:
    if entropies := [agent.entropy for agent in agents if agent.entropy is not None]:
        return sum(entropies) / len(entropies)
    if settings.assumed_entropy is None:
        raise invalid(
            "agents",
            "have no usable logprobs or entropy, and assumed_entropy is null; request top_logprobs=20",
            code="no_entropy",
        )
    if not waived:
        warnings.append(RoundWarning("assumed_entropy", None, f"{settings.assumed_entropy:g}"))
    return settings.assumed_entropy


def _remember_answers(session: Session, answers: Iterable[Answer], matches: Matches) -> Session:
    """Record the matcher's result, and how each new answer is written."""
    spellings, wordings, long_answers = dict(session.spellings), dict(session.wordings), dict(session.long_answers)
    for answer in answers:
        if answer.key in spellings:
            continue
        if answer.key in matches.aliases:
            wordings.setdefault(answer.key, answer.shown)
        else:
            # Long answers that differ only past the part that is kept must still be told apart.
            clash = answer.shown in spellings.values()
            spellings[answer.key] = f"{answer.shown[:-11]}… {answer.key[-9:]}" if clash else answer.shown
            if len(answer.shown) == MAX_ANSWER_CHARS and session.settings.answer_kind != "json":
                mark = f"… {answer.key[-9:]}" if len(answer.source) > MAX_ANSWER_TEXT_CHARS else ""
                long_answers[answer.key] = answer.source[:MAX_ANSWER_TEXT_CHARS] + mark
    return replace(
        session,
        spellings=spellings,
        wordings=wordings,
        long_answers=long_answers,
        aliases=matches.aliases,
        unmatched=matches.unmatched,
    )


def _top_k_warnings(widths: Sequence[tuple[int, int]]) -> list[RoundWarning]:
    if widths and max(fewest for fewest, _ in widths) > min(most for _, most in widths):
        return [RoundWarning("mixed_top_k", None, ", ".join(map(str, sorted({most for _, most in widths}))))]
    return []
