"""A session as a line of a debate log."""

from typing import Any

from saucepan.core.records import Session
from saucepan.core.settings import as_options, named
from saucepan.reading.reduced import as_inputs


def log_line(session: Session) -> dict[str, Any]:
    """Scoring the line gives the session's verdicts again, warnings aside."""
    settings = named(as_options(session.settings))
    line: dict[str, Any] = {"id": session.id}
    if (group := settings.pop("group")) is not None:
        line["group"] = group
    if outcome := session.outcome:
        shown = session.shown(outcome.answer)
        line |= {"gold": shown} if outcome.is_gold else {"answer": shown, "correct": outcome.correct}
    ended = len(session.rounds) >= session.settings.max_rounds or any(each.final for each in session.rounds)
    line |= {"audited": session.audited, "cut_short": not ended, "settings": settings}
    if session.calibration:
        line["calibration"] = session.calibration
    line["rounds"] = [
        {"round": number, "final": round.final, "agents": as_inputs(round.agents, session.spellings)}
        for number, round in enumerate(session.rounds, 1)
    ]
    return line
