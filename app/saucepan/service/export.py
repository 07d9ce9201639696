"""A session as a line of a debate log."""

from typing import Any

from msgspec.structs import replace

from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Outcome, Round, Session
from saucepan.core.settings import as_options, named
from saucepan.inputs.reduced import as_inputs


def log_line(session: Session) -> dict[str, Any]:
    """Return a line whose scoring gives the session's verdicts again, warnings aside."""
    settings = named(as_options(session.settings))
    line: dict[str, Any] = {"id": session.id}
    for name in ("group", "question"):
        if (value := settings.pop(name)) is not None:
            line[name] = value
    if session.outcome:
        line |= _outcome(session, session.outcome)
    line |= {"audited": session.audited, "cut_short": not session.ran_in_full, "settings": settings}
    line["rules"] = session.rules
    if _spells_votes(session):
        line["matched"] = True
    if session.calibration:
        line["calibration"] = session.calibration
    if session.settings.target_error is not None:
        line["target_error"] = session.settings.target_error
    line["rounds"] = [
        {"round": number, "final": round.final, "agents": _agents(session, round)}
        for number, round in enumerate(session.rounds, 1)
    ]
    return line


def _spells_votes(session: Session) -> bool:
    """Return whether the line spells each answer as the vote that it joined, since matching could not be repeated."""
    by_model = session.settings.answer_kind == "meaning" and session.settings.matcher == "model"
    return by_model or session.rounds_before_rules > 0


def _agents(session: Session, round: Round) -> list[dict[str, Any]]:
    voters = round.agents
    if not _spells_votes(session):
        voters = tuple(replace(agent, answer=agent.own_answer) for agent in voters)
    # A long gold answer is whole, so the vote that equals it must be too, even where the session has only a part.
    named = session.outcome.named if session.outcome else {}
    whole = session.long_answers | {key: text for key, text in named.items() if len(text) > MAX_ANSWER_CHARS}
    agents = as_inputs(voters, session.wordings | session.spellings | whole)
    if leader := round.tally.leader:
        text = round.answer_text or (round.shown or {}).get(leader) or session.wording(leader)
        # A panel's step need not have a vote for its leader.
        voters_fields = [fields for fields, agent in zip(agents, round.agents, strict=True) if agent.answer == leader]
        if voters_fields and voters_fields[0]["answer"] != text:
            voters_fields[0]["answer_text"] = text
    return agents


def _outcome(session: Session, outcome: Outcome) -> dict[str, Any]:
    answers = list(outcome.named.values())
    if _spells_votes(session):
        joined = [session.whole_text(vote) for vote, same in outcome.votes.items() if same]
        answers = list(dict.fromkeys([*answers, *joined])) if outcome.is_gold else joined or answers
    fields: dict[str, Any] = {"answer": answers[0], "correct": outcome.correct}
    if outcome.is_gold and session.settings.answer_kind == "json":
        # Here a list would be one answer.
        fields = {"gold": answers[0]} | ({"also_right": answers[1:]} if answers[1:] else {})
    elif outcome.is_gold:
        fields = {"gold": answers if len(answers) > 1 else answers[0]}
    details = {"source": None if outcome.source == "person" else outcome.source, "by": outcome.by, "note": outcome.note}
    return fields | {name: value for name, value in details.items() if value is not None}
