"""The answers of a session as its pages show them: in order, with colours and short names, and by agent and round."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from saucepan import answers
from saucepan.console.json_fields import JsonField, fields_of
from saucepan.console.text import json_value, shorten
from saucepan.core.records import Agent, Session

COLOURS = 6
TABLE_CHARS = 80
LIST_CHARS = 48
# With more `answer_options` than this, those that no agent chose are typed, and get no button.
MOST_OPTION_BUTTONS = 12


class Candidate(NamedTuple):
    """An answer that a reviewer can pick: a vote, or a declared option that no agent chose."""

    key: str
    # The whole answer, or of a JSON answer the fields in which the votes differ. No two votes have the same.
    text: str
    short: str
    # The wording of an option that is named by its letter.
    wording: str | None = None
    colour: int | None = None
    # Its voters in the deciding round.
    agents: int = 0
    voted: bool = False


class Cell(NamedTuple):
    """One agent in one round. `previous` is the key of the vote that it switched from, if it did."""

    agent: Agent | None
    previous: str | None


@dataclass(frozen=True)
class Candidates:
    """A session's votes by key, the deciding round's leader first. `round` is that round, or else the latest."""

    round: int
    votes: dict[str, Candidate]
    fields: list[JsonField]
    # What gets a button. Declared options keep their own order, so that each has the same shortcut in every session.
    choices: list[Candidate]


def candidates_of(session: Session) -> Candidates:
    number = session.decided_round or len(session.rounds)
    tally = session.rounds[number - 1].tally
    counts = tally.votes
    keys = list(dict.fromkeys([*sorted(counts, key=lambda key: (key != tally.leader, -counts[key])), *session.votes]))
    fields, options = fields_of(session, keys, counts), _options(session)
    differing = [field for field in fields if len(field.values) > 1]
    texts = _numbered_if_equal([_differences(key, differing) or session.spellings[key] for key in keys])
    shorts = distinct_short_texts(texts, TABLE_CHARS)
    votes = {}
    for place, (key, text, short) in enumerate(zip(keys, texts, shorts, strict=True)):
        wording = options[key].wording if key in options else None
        colour = place if place < COLOURS else None
        votes[key] = Candidate(key, text, short, wording, colour, counts.get(key, 0), voted=True)
    choices = options | votes if len(options) <= MOST_OPTION_BUTTONS else votes
    return Candidates(number, votes, fields, list(choices.values()))


def short_leaders(sessions: list[Session]) -> list[str]:
    """Return each session's answer for the list, shortened so that different answers stay different."""
    texts = []
    for session in sessions:
        number = session.decided_round or len(session.rounds)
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
    """Return what each agent said in each round. Agents of one name are told apart by primes."""
    rows: dict[str, list[Cell]] = {}
    last: dict[str, str] = {}
    for index, round in enumerate(session.rounds):
        repeats: Counter[str] = Counter()
        for agent in round.agents:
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


def _differences(vote: str, fields: list[JsonField]) -> str:
    return "\n".join(f"{field.name}: {json_value(field.by_vote[vote]) or '(left out)'}" for field in fields)


def _numbered_if_equal(texts: list[str]) -> list[str]:
    """Tell apart votes that differ only past the part of an answer that is stored."""
    counts = Counter(texts)
    return [f"{text} [{place + 1}]" if counts[text] > 1 else text for place, text in enumerate(texts)]


def _around(text: str, position: int, length: int) -> str:
    """Return the beginning of a text, and the part of it around `position`."""
    part = length // 4
    start, end = max(position - part, part), position + 2 * part
    return text[:part] + "…" * (start > part) + text[start:end] + "…" * (end < len(text))


def _options(session: Session) -> dict[str, Candidate]:
    """Return the declared options, by the key that a vote for each has."""
    # Under `json`, an option is the value of one field, and no whole answer.
    declared = () if session.settings.answer_kind == "json" else session.settings.answer_options or ()
    wordings = declared if isinstance(declared, dict) else dict.fromkeys(declared)
    read = ((answers.parse(label, session.reading), label) for label in wordings)
    return {answer.key: Candidate(answer.key, label, label, wordings[label]) for answer, label in read if answer}
