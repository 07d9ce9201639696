"""Beginning a session, and adding a round to it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from saucepan.core import filter as sauce
from saucepan.core import panels
from saucepan.core.calibration import Calibration, Certificate, Source, Traffic
from saucepan.core.digests import hash_fraction
from saucepan.core.events import Change, Decided, Event, RoundAdded
from saucepan.core.evidence import leader_evidence
from saucepan.core.gate import certificate_failures, failures, falls_short
from saucepan.core.limits import MAX_ANSWER_CHARS, MAX_ANSWER_TEXT_CHARS
from saucepan.core.plan_progress import Progress, follow
from saucepan.core.policy import ACTIONS, Stage, advise, debate_stage, is_out_of_reach
from saucepan.core.records import RULES, Agent, Answer, Matches, ParsedRound, Round, Session
from saucepan.core.scores import LeaderScores, score_leader
from saucepan.core.settings import Settings, check
from saucepan.core.voting import Tally, count
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid

# In a team where others are named, a voter that is not may be any model.
UNNAMED_MODEL = "(unnamed)"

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
    progress = _plan_progress(session, agents, warnings)
    tally = Tally(count(a.answer for a in agents), len(agents), size, entropy, progress.leader if progress else None)
    tallies = [*(round.tally for round in earlier), tally]
    before = earlier[-1].state if earlier else sauce.start(settings.filter)
    state = sauce.step(before, settings.filter, tally.agreement, tally.entropy)
    scores = replace(score_leader(tallies, state, settings), guessed=_is_guessed(tally.leader, agents))
    if session.calibration and session.calibration.curves:
        first_round = earlier[0].agents if earlier else agents
        scores = replace(scores, evidence=leader_evidence(first_round, agents, tally.leader, tallies[0].team_size))

    probability: float | None
    if progress:
        calibration, probability = session.calibration, progress.probability
    else:
        calibration = _fitting_calibration(session, earlier, agents, tally, scores, warnings)
        probability = calibration.probability(scores) if calibration else None
    certificate = _certificate(session, calibration, warnings)
    failed = failures(
        scores, probability, settings, certified=bool(certificate), weighted=bool(progress and certificate)
    )
    uncovered = certificate_failures(settings, probability, certified=certificate is not None)
    out_of_reach = unlikely = False
    if settings.is_panel:
        last, predictable = final or number >= settings.max_rounds, not (may_regroup or session.calibration)
        outlook = panels.Outlook(settings, agents, tally, last=last, predictable=predictable)
        stage = outlook.stage(number)
        out_of_reach = bool(failed) and stage.settled and outlook.is_out_of_reach()
        failed = (failed + uncovered) or (progress or outlook).failures()
    else:
        stage = debate_stage(tallies, settings, final=final)
        out_of_reach = bool(failed) and stage.settled and is_out_of_reach(scores, tally, settings, calibration)
        failed += uncovered
    # No later round can bring a session under a certificate.
    out_of_reach = out_of_reach or bool(uncovered)
    if progress:
        # The plan may be over while an audit still has members to ask.
        planned = Stage(False, not progress.unasked or (stage.last and not progress.gives_up), False)
        reason = advise(planned, passed=not failed, out_of_reach=False, unlikely=progress.gives_up)
    else:
        if certificate and probability is not None:
            unlikely = falls_short(probability, certificate.bounds_in(number).give_up)
        reason = advise(stage, passed=not failed, out_of_reach=out_of_reach, unlikely=unlikely)
    events: list[Event] = [RoundAdded(number)]
    if session.decided_round is None and ACTIONS[reason] != "continue":
        events.append(Decided(number))
        session = replace(session, decided_round=number, decided_action=ACTIONS[reason])
    if session.audited and not stage.last and not stage.early:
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
        probability,
        failed,
        reason,
        tuple(warnings),
        certified=certificate is not None,
        shown=matches.shown or None,
        answer_text=answer_text,
        fields=fields,
        evidence=calibration.effects(scores) if calibration and not progress else None,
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


def _plan_progress(session: Session, agents: Sequence[Agent], warnings: list[RoundWarning]) -> Progress | None:
    """Return None unless the session has a plan that fits it."""
    if not (calibration := session.calibration) or not calibration.plan:
        return None
    progress = calibration.fitted_on.changed_setting(session.settings) or follow(
        calibration.plan, _certificate(session, calibration, []), agents
    )
    if isinstance(progress, str):
        warnings.append(RoundWarning("uncalibrated", None, progress))
        return None
    return progress


def _fitting_calibration(
    session: Session,
    earlier: Sequence[Round],
    agents: Sequence[Agent],
    tally: Tally,
    scores: LeaderScores,
    warnings: list[RoundWarning],
) -> Calibration | None:
    if (calibration := session.calibration) is None or calibration.plan:
        return None
    rounds = [*((round.agents, round.tally) for round in earlier), (agents, tally)]
    if why := calibration.mismatch(session.settings, traffic(rounds), scores):
        warnings.append(RoundWarning("uncalibrated", None, why))
        return None
    return calibration


def _certificate(session: Session, calibration: Calibration | None, warnings: list[RoundWarning]) -> Certificate | None:
    """Return the certificate that covers the round, if any. `calibration` is None unless it fits the session."""
    if session.promise_broken:
        warnings.append(RoundWarning("promise_broken"))
        return None
    if session.calibration is None and session.settings.target_error is not None:
        warnings.append(RoundWarning("uncertified"))
    certificate = calibration.certificate if calibration else None
    if certificate and (name := certificate.first_override(session.settings)):
        warnings.append(RoundWarning("uncertified", None, name))
        return None
    return certificate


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
