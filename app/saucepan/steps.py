"""The steps that change a session. The service, `Tracker`, the client's fallback and offline scoring all use these.

Each matches the answers that were read to the session's votes, and then calls the core.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from saucepan.core.calibration import Calibration
from saucepan.core.events import Change
from saucepan.core.gate_query import query_gate
from saucepan.core.ordering import check_order, check_repeat
from saucepan.core.records import Answer, ParsedRound, Session
from saucepan.core.session import add_round, new_session, set_outcome
from saucepan.core.settings import Settings
from saucepan.core.views import GateVerdict
from saucepan.reading.debates import ParsedDebate
from saucepan.reading.documents import UnparsedOutcome
from saucepan.reading.matchers import matcher_for
from saucepan.reading.matching import PairJudge
from saucepan.reading.outcomes import named_answer


def check_available(settings: Settings, judge: PairJudge | None = None, at: str = "settings.") -> None:
    """Raise `Invalid` if this process cannot read or match answers with these settings."""
    matcher_for(settings.reading, judge).check_available(at)


def would_block(session: Session, answers: Sequence[Answer], judge: PairJudge | None = None) -> bool:
    """Return whether a step with these answers must run off the event loop."""
    return matcher_for(session.reading, judge).blocks(session, answers)


def apply_round(
    session: Session, number: int, parsed: ParsedRound, *, final: bool, now: datetime, judge: PairJudge | None = None
) -> Change:
    """Add round `number`, or recognise it as a retry of a stored round. Anything else raises `Conflict`."""
    check_order(session, number)
    matcher = matcher_for(session.reading, judge)
    if number > len(session.rounds):
        return add_round(session, parsed, matcher.match(session, parsed.answers), final=final, now=now)
    aliases = matcher.match(session, parsed.answers).aliases if matcher.exact else session.aliases
    check_repeat(session, number, parsed, aliases, final=final)
    return Change(session)


def outcome_answers(session: Session, outcome: UnparsedOutcome) -> list[Answer]:
    """Read the answers that an outcome names."""
    if outcome.key and (shown := session.spellings.get(outcome.key)):
        return [Answer(outcome.key, shown, shown)]
    return [named_answer(outcome.text, session.reading, outcome.field)]


def apply_outcome(
    session: Session, outcome: UnparsedOutcome, *, now: datetime, judge: PairJudge | None = None
) -> Change:
    answers = outcome_answers(session, outcome)
    matches = matcher_for(session.reading, judge).match(session, answers)
    return set_outcome(session, answers[0], matches, correct=outcome.correct, is_gold=outcome.is_gold, now=now)


def apply_gate(
    session: Session, minimums: Mapping[str, Any], answer: Answer | None, judge: PairJudge | None = None
) -> GateVerdict:
    """Apply the gate to the latest round. It fails unless `answer`, if one is given, is the leading vote."""
    aliases = matcher_for(session.reading, judge).match(session, [answer]).aliases if answer else {}
    return query_gate(session, minimums, answer, aliases)


def run_debate(
    debate: ParsedDebate,
    settings: Settings,
    calibration: Calibration | None,
    now: datetime,
    judge: PairJudge | None = None,
) -> Session:
    """Return the session that posting this debate would leave."""
    check_available(settings, judge)
    session = new_session(debate.id or "debate", settings, calibration, now)
    for number, (parsed, final) in enumerate(zip(debate.rounds, debate.finals, strict=True), 1):
        session = apply_round(session, number, parsed, final=final, now=now, judge=judge).session
    if debate.unparsed_outcome:
        session = apply_outcome(session, debate.unparsed_outcome, now=now, judge=judge).session
    return session
