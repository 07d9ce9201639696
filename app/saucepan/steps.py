"""The steps that change a session. The service, `Tracker`, the client's fallback and offline scoring all use these.

Each matches the answers that were read to the session's votes, and then calls the core.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from saucepan.answers import settings_checks, stored_votes
from saucepan.answers.kinds import matcher_for
from saucepan.answers.matching import Matcher, PairJudge
from saucepan.core import open_rounds, panels
from saucepan.core.calibration import Calibration
from saucepan.core.duplicates import without_copies
from saucepan.core.events import AgentAdded, Change
from saucepan.core.gate_query import query_gate
from saucepan.core.ordering import check_order, check_repeat
from saucepan.core.outcomes import replaced_outcome, set_outcome, update_outcome_votes, withdraw_outcome
from saucepan.core.records import RULES, Answer, Comparison, Outcome, ParsedRound, PendingAgent, Session
from saucepan.core.session import add_round, new_session
from saucepan.core.settings import Settings
from saucepan.core.views import GateVerdict
from saucepan.inputs.debates import ParsedDebate
from saucepan.inputs.outcomes import named_answers
from saucepan.inputs.schemas import UnparsedOutcome


def check_available(settings: Settings, judge: PairJudge | None = None, at: str = "settings.") -> None:
    """Raise `Invalid` if this process cannot read or match answers with these settings."""
    settings_checks.check(settings.reading, at)
    matcher_for(settings.reading, judge).check_available(at)


def would_block(session: Session, answers: Sequence[Answer], judge: PairJudge | None = None) -> bool:
    """Return whether a step with these answers must run off the event loop."""
    answers = stored_votes.with_stored_keys(session, answers)
    if session.open_round:
        answers = [*answers, *(pending.answer for pending in session.open_round.agents if pending.answer)]
    if session.outcome:
        answers = [*answers, *session.outcome.answers]
    return matcher_for(session.reading, judge).blocks(session, answers)


def apply_round(
    session: Session, number: int, parsed: ParsedRound, *, final: bool, now: datetime, judge: PairJudge | None = None
) -> Change:
    """Add round `number`, or recognise it as a retry of a stored round. Anything else raises `Conflict`."""
    check_order(session, number)
    open_rounds.check_not_open(session, number)
    matcher = matcher_for(session.reading, judge)
    parsed = stored_votes.round_with_stored_keys(session, parsed)
    if number > len(session.rounds):
        return _add_round(_with_matcher_model(session, judge), parsed, matcher, final=final, now=now)
    aliases = matcher.match(session, parsed.answers).aliases if matcher.exact else {}
    check_repeat(session, number, stored_votes.as_read_before(session, number, parsed), aliases, final=final)
    return Change(session)


def apply_agent(
    session: Session,
    number: int,
    pending: PendingAgent,
    expected: int | None,
    *,
    text: str = "",
    now: datetime,
    judge: PairJudge | None = None,
) -> Change:
    """Add one agent to round `number`, and apply the round if that completes it. A retry changes nothing.

    `text` is the agent's reply.
    """
    check_order(session, number)
    pending = stored_votes.agent_with_stored_key(session, number, pending, text)
    if number <= len(session.rounds):
        open_rounds.check_late_agent(session, number, pending.agent)
        return Change(session)
    if (added := open_rounds.add_agent(session, pending, expected, now)) is session:
        return Change(session)
    closed = close_round_if_due(added, now=now, judge=judge)
    return closed if closed.events else Change(added, (AgentAdded(number),))


def close_round_if_due(session: Session, *, now: datetime, judge: PairJudge | None = None) -> Change:
    """Apply the open round if it is complete or has reached its deadline."""
    if (open_round := session.open_round) is None or not open_rounds.is_due(open_round, now):
        return Change(session)
    parsed = open_rounds.as_whole_round(open_round, is_panel=session.settings.is_panel)
    final = any(pending.final for pending in open_round.agents)
    session = _with_matcher_model(session, judge)
    return _add_round(session, parsed, matcher_for(session.reading, judge), final=final, now=now)


def outcome_answers(session: Session, outcome: UnparsedOutcome) -> list[Answer]:
    """Read the answers that an outcome names."""
    picked = [Answer(key, session.whole_text(key), session.whole_text(key)) for key in outcome.votes]
    return picked + stored_votes.with_stored_keys(session, named_answers(outcome, session.reading))


def apply_outcome(
    session: Session, outcome: UnparsedOutcome, *, now: datetime, judge: PairJudge | None = None
) -> Change:
    """Compare the outcome's answers with the session's votes, and store it."""
    return _set_outcome(session, outcome, matcher_for(session.reading, judge), now)


def undo_outcome(session: Session, *, now: datetime, judge: PairJudge | None = None) -> Change:
    """Withdraw the current outcome, and bring back the one that it replaced, if any."""
    withdrawn = withdraw_outcome(session, now)
    if session.outcome is None or (earlier := replaced_outcome(session)) is None:
        return withdrawn
    if session.rounds[-1].at > earlier.at:
        earlier = replace(earlier, votes=_compare(session, earlier.answers, matcher_for(session.reading, judge)))
    return set_outcome(withdrawn.session, replace(earlier, at=now))


def apply_gate(
    session: Session, minimums: Mapping[str, Any], answer: Answer | None, judge: PairJudge | None = None
) -> GateVerdict:
    """Apply the gate to the latest round. It fails unless `answer`, if one is given, is the leading vote."""
    answer = answer and stored_votes.with_stored_keys(session, [answer])[0]
    same = matcher_for(session.reading, judge).compare(session, answer) if answer else {}
    return query_gate(session, minimums, answer, same)


def run_debate(
    debate: ParsedDebate,
    settings: Settings,
    calibration: Calibration | None,
    now: datetime,
    judge: PairJudge | None = None,
) -> Session:
    """Return the session that posting this debate would leave."""
    session = new_session(debate.id or "debate", settings, calibration, now)
    matcher = Matcher() if debate.matched else matcher_for(session.reading, judge)
    if not debate.matched:
        check_available(settings, judge)
        session = _with_matcher_model(session, judge)
    for parsed, final in zip(debate.rounds, debate.finals, strict=True):
        session = _add_round(session, parsed, matcher, final=final, now=now).session
    if debate.unparsed_outcome:
        session = _set_outcome(session, debate.unparsed_outcome, matcher, now).session
    return session


def _with_matcher_model(session: Session, judge: PairJudge | None) -> Session:
    """Record the model that matches the session's answers, since a certificate holds only for that one."""
    settings = session.settings
    uses_model = settings.answer_kind == "meaning" and settings.matcher == "model"
    model = getattr(judge, "model", None) if uses_model else None
    if model == settings.matcher_model:
        return session
    return replace(session, settings=replace(settings, matcher_model=model))


def _add_round(session: Session, parsed: ParsedRound, matcher: Matcher, *, final: bool, now: datetime) -> Change:
    parsed = without_copies(session, parsed)
    if is_panel := session.settings.is_panel:
        parsed = panels.as_step(session, parsed)
    if session.rules != RULES:
        session = replace(session, rules=RULES, rounds_before_rules=session.rounds_under_earlier_rules)
    matches = matcher.match(session, parsed.answers)
    may_regroup = is_panel and matcher.may_regroup(matches)
    change = add_round(
        session, parsed, matches, final=final, now=now, count_fields=matcher.count_fields, may_regroup=may_regroup
    )
    after = change.session
    if after.outcome and after.votes != session.votes:
        votes = _compare(after, after.outcome.answers, matcher)
        return replace(change, session=update_outcome_votes(after, votes))
    return change


def _set_outcome(session: Session, sent: UnparsedOutcome, matcher: Matcher, now: datetime) -> Change:
    answers = outcome_answers(session, sent)
    # A vote that a reviewer picked was compared with the others when it was cast.
    picked, written = answers[: len(sent.votes)], answers[len(sent.votes) :]
    outcome = Outcome(
        answers[0].key,
        sent.correct,
        sent.is_gold,
        now,
        named={answer.key: answer.shown for answer in answers},
        votes=_compare(session, written, matcher) | _compare(session, picked, Matcher()),
        source=sent.source,
        by=sent.by,
        note=sent.note,
        as_given=tuple(a.source for a in answers) if any(a.source != a.shown for a in answers) else (),
        form_id=sent.form_id,
    )
    return set_outcome(session, outcome)


def _compare(session: Session, answers: Sequence[Answer], matcher: Matcher) -> Comparison:
    """Return the votes that say the same as any of `answers`."""
    votes: Comparison = {}
    for answer in answers:
        for vote, same in matcher.compare(session, answer).items():
            votes[vote] = votes.get(vote) or same
    return votes
