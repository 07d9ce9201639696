"""The answers of a session as its pages show them: in order, with colours and short names, and by agent and round."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from saucepan import answers
from saucepan.api.access import Caller
from saucepan.console.json_fields import JsonField, fields_of
from saucepan.console.text import json_value, shorten
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.open_rounds import MISSING
from saucepan.core.policy import ACTIONS
from saucepan.core.records import Agent, Session
from saucepan.verdict import Action

COLOURS = 6
TABLE_CHARS = 80
LIST_CHARS = 48


class Candidate(NamedTuple):
    """An answer that a reviewer can pick: a vote, or a declared option that no agent chose."""

    key: str
    # The whole answer, or of a JSON answer the fields in which the votes differ.
    text: str
    short: str
    # The wording of an option that is named by its letter.
    wording: str | None = None
    colour: int | None = None
    # Its voters in the deciding round, or None if it was never a vote.
    agents: int | None = None


class Cell(NamedTuple):
    """One agent in one round. `previous` is the key of the vote that it switched from, if it did."""

    agent: Agent | None
    previous: str | None


@dataclass(frozen=True)
class Candidates:
    """A session's votes by key, the deciding round's leader first. `round` is that round, or else the latest.

    In a `blind` review the votes are in alphabetical order, and have no colour and no count.
    """

    round: int
    blind: bool
    votes: dict[str, Candidate]
    fields: list[JsonField]
    # The fields to correct, which start from the gold answer if there is one.
    editable_fields: list[JsonField]
    # What gets a button. Declared options keep their own order, so that each has the same shortcut in every session.
    choices: list[Candidate]


def is_blind(session: Session, user: Caller) -> bool:
    """Return whether the verdict is hidden. Seeing it would sway the labels that a promise rests on."""
    return session.audited and not has_trusted_outcome(session) and user.may("write")


def shown_round(session: Session) -> int:
    """Return the number of the round that decided the session, or else of the latest."""
    return session.decided_round or len(session.rounds)


def told_action(session: Session, number: int | None = None) -> Action:
    """Return what the caller was told in that round, or by default about the session. An audit runs past a decision."""
    number = number or (len(session.rounds) if session.audited else shown_round(session))
    return ACTIONS[session.rounds[number - 1].reason]


def candidates_of(session: Session, blind: bool) -> Candidates:
    number = shown_round(session)
    tally = session.rounds[number - 1].tally
    counts = {} if blind else tally.votes
    if blind:
        keys = sorted(session.votes, key=lambda key: (session.whole_text(key).casefold(), key))
    else:
        keys = sorted(session.votes, key=lambda key: (key != tally.leader, -counts.get(key, 0)))
    whole = {key: session.whole_text(key) for key in keys}
    fields, options = fields_of(session.settings, whole, counts), declared_options(session)
    differing = [field for field in fields if len(field.values) > 1]
    texts = [_differences(key, differing) or text for key, text in whole.items()]
    shorts = distinct_short_texts(texts, TABLE_CHARS)
    votes = {}
    for place, (key, text, short) in enumerate(zip(keys, texts, shorts, strict=True)):
        wording = options[key].wording if key in options else None
        colour = place if place < COLOURS and not blind else None
        votes[key] = Candidate(key, text, short, wording, colour, counts.get(key, 0))
    gold = session.outcome.named if session.outcome and session.outcome.correct and not blind else {}
    editable = fields_of(session.settings, gold | whole | gold, counts) if gold else fields
    choices = votes | options if blind else options | votes
    return Candidates(number, blind, votes, fields, editable or fields, [choices[key] for key in options | votes])


def declared_options(session: Session) -> dict[str, Candidate]:
    """Return the declared options, by the key that a vote for each has."""
    # Under `json`, an option is the value of one field, and no whole answer.
    declared = () if session.settings.answer_kind == "json" else session.settings.answer_options or ()
    wordings = declared if isinstance(declared, dict) else dict.fromkeys(declared)
    read = ((answers.parse(label, session.reading), label) for label in wordings)
    return {answer.key: Candidate(answer.key, label, label, wordings[label]) for answer, label in read if answer}


def short_leaders(sessions: list[Session]) -> list[str]:
    """Return each session's answer for the list, shortened so that different answers stay different."""
    texts = []
    for session in sessions:
        number = shown_round(session)
        texts.append(session.shown(session.rounds[number - 1].tally.leader, number) or "–")
    distinct = list(dict.fromkeys(texts))
    shorts = dict(zip(distinct, distinct_short_texts(distinct, LIST_CHARS), strict=True))
    return [shorts[text] for text in texts]


def distinct_short_texts(texts: list[str], length: int) -> list[str]:
    """Shorten each text so that no two become the same: around where they first differ, or else not at all."""
    shorts = [shorten(text, length) for text in texts]
    for short, count in Counter(shorts).items():
        if count > 1:
            places = [place for place, each in enumerate(shorts) if each == short]
            difference = len(os.path.commonprefix([texts[place] for place in places]))  # noqa: RUF071 (not paths)
            for place in places:
                shorts[place] = _around(texts[place], difference, length)
    counts = Counter(shorts)
    return [text if counts[short] > 1 else short for text, short in zip(texts, shorts, strict=True)]


def answers_by_agent(session: Session) -> dict[str, list[Cell]]:
    """Return what each agent said in each round. Agents of one name are told apart by primes.

    The stand-ins for agents that did not post are left out, since nobody knows who they were.
    """
    rows: dict[str, list[Cell]] = {}
    last: dict[str, str] = {}
    for index, round in enumerate(session.rounds):
        repeats: Counter[str] = Counter()
        for agent in round.agents:
            if agent.error == MISSING:
                continue
            name = agent.name + "′" * repeats[agent.name]
            repeats[agent.name] += 1
            switched = agent.answer is not None and last.get(name) != agent.answer
            row = rows.setdefault(name, [Cell(None, None)] * len(session.rounds))
            row[index] = Cell(agent, last.get(name) if switched else None)
            if agent.answer is not None:
                last[name] = agent.answer
    for pending in session.open_round.agents if session.open_round else ():
        rows.setdefault(pending.agent.name, [Cell(None, None)] * len(session.rounds))
    return rows


def missing_agents(session: Session) -> list[int]:
    """Return for each round how many agents did not post before it closed."""
    return [sum(agent.error == MISSING for agent in round.agents) for round in session.rounds]


def _differences(vote: str, fields: list[JsonField]) -> str:
    return "\n".join(f"{field.name}: {json_value(field.by_vote[vote]) or '(left out)'}" for field in fields)


def _around(text: str, position: int, length: int) -> str:
    """Return the beginning of a text, and the part of it around `position`."""
    part = length // 4
    start, end = max(position - part, part), position + 2 * part
    return text[:part] + "…" * (start > part) + text[start:end] + "…" * (end < len(text))
