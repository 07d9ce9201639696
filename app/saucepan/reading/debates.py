"""A whole logged debate: reading it once, and running it through the core."""

from datetime import datetime

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.records import ParsedRound, Session
from saucepan.core.session import add_round, new_session, set_outcome
from saucepan.core.settings import AnswerKind, Settings
from saucepan.reading import symbolic
from saucepan.reading.documents import DebateInput, UnparsedOutcome
from saucepan.reading.outcomes import named_answer
from saucepan.reading.rounds import read_round


class ParsedDebate(Struct, frozen=True):
    id: str | None
    rounds: tuple[ParsedRound, ...]
    finals: tuple[bool, ...]
    unparsed_outcome: UnparsedOutcome | None


def read_debate(debate: DebateInput, kind: AnswerKind, top_k: int | None) -> ParsedDebate:
    rounds = (read_round(each.agents, kind, top_k, f"rounds[{i}].") for i, each in enumerate(debate.rounds))
    id = None if debate.id is None else str(debate.id)
    return ParsedDebate(id, tuple(rounds), tuple(debate.finals()), debate.unparsed_outcome())


def run_debate(debate: ParsedDebate, settings: Settings, calibration: Calibration | None, now: datetime) -> Session:
    """The session that posting this debate would leave. It blocks while formulas are compared."""
    symbolic.check_installed(settings)
    session = new_session(debate.id or "debate", settings, calibration, now)
    for reading, final in zip(debate.rounds, debate.finals, strict=True):
        session = add_round(session, symbolic.match_round(session, reading), final=final, now=now)
    if judged := debate.unparsed_outcome:
        answer = symbolic.match_answer(session, named_answer(judged.text, settings.answer_kind, judged.field))
        session = set_outcome(session, answer, correct=judged.correct, is_gold=judged.is_gold, now=now)
    return session
