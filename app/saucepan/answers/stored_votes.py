"""Carrying on a session whose earlier rounds were read by other rules than today's.

No earlier rule is kept. Each stored answer is read again from its stored wording, which tells the vote that a new
answer equals. A stored round's replies are not kept either, so a retry is recognised by what they contain.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from saucepan.answers import numbers, parse_gold
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Agent, Answer, ParsedRound, PendingAgent, Session

# A long stored answer is looked for by this many of its first words, since only its beginning may have been kept.
MOST_WORDS = 50
# Numbers are looked for in this much of a reply's end.
END_CHARS = 5000
# Sets a new key apart from an equal stored key that stands for another answer.
_NEW = "'"

_WORD = re.compile(r"-?\d+(?:[.,]\d+)*|[^\W\d]\w*[+#]*")


def with_stored_keys(session: Session, answers: Sequence[Answer]) -> list[Answer]:
    """Give each answer the key of the stored answer that it equals. Any other gets a key that none has."""
    if not session.rounds_under_earlier_rules:
        return list(answers)
    wordings, stored = _wordings(session), dict[str, str]()
    for key, wording in wordings.items():
        # Of an answer that was shortened, only the key tells what it was.
        again = parse_gold(wording, session.reading) if len(wording) != MAX_ANSWER_CHARS else None
        stored.setdefault(again.key if again else key, key)
    return [replace(each, key=stored.get(each.key) or _NEW * (each.key in wordings) + each.key) for each in answers]


def round_with_stored_keys(session: Session, parsed: ParsedRound) -> ParsedRound:
    """Apply `with_stored_keys` to a round."""
    if not session.rounds_under_earlier_rules:
        return parsed
    answers = with_stored_keys(session, parsed.answers)
    keys = {read.key: answer.key for read, answer in zip(parsed.answers, answers, strict=True)}
    agents = tuple(replace(agent, answer=keys.get(agent.answer or "")) for agent in parsed.agents)
    return replace(parsed, agents=agents, answers=tuple(answers))


def agent_with_stored_key(session: Session, number: int, pending: PendingAgent, text: str) -> PendingAgent:
    """Apply `with_stored_keys` and `as_read_before` to an agent that posts alone."""
    if not session.rounds_under_earlier_rules:
        return pending
    alone = ParsedRound((pending.agent,), (pending.answer,) if pending.answer else (), texts=(text,))
    alone = as_read_before(session, number, round_with_stored_keys(session, alone))
    return replace(pending, agent=alone.agents[0], answer=next(iter(alone.answers), None))


def as_read_before(session: Session, number: int, parsed: ParsedRound) -> ParsedRound:
    """Return a retry of round `number` with the stored answer of each agent whose reply could have been read so."""
    if number > session.rounds_under_earlier_rules:
        return parsed
    if number <= len(session.rounds):
        agents, warnings = session.rounds[number - 1].agents, session.rounds[number - 1].warnings
    else:
        posted = session.open_round.agents if session.open_round else ()
        agents, warnings = tuple(each.agent for each in posted), sum((each.warnings for each in posted), ())
    unread = {warning.agent for warning in warnings if warning.code == "no_answer"}
    wordings, by_name = _wordings(session), {agent.name: agent for agent in agents}
    read = {answer.key: f"{answer.source}\n{answer.shown}" for answer in parsed.answers}

    def as_stored(sent: Agent, reply: str) -> Agent:
        if (stored := by_name.get(sent.name)) is None:
            return sent
        if stored.answer is None:
            fits = stored.name in unread
        else:
            # Where both readings followed a cue, an answer that the reply only discusses is another answer.
            is_same_place = stored.found_by == sent.found_by == "cue"
            text = f"{'' if is_same_place else reply}\n{read.get(sent.answer or '', '')}"
            fits = any(contains(text, wordings[key]) for key in (stored.answer, stored.own_answer) if key)
        return replace(sent, answer=stored.own_answer, answer_logprob=None) if fits else sent

    return replace(parsed, agents=tuple(map(as_stored, parsed.agents, parsed.texts)))


def contains(reply: str, answer: str) -> bool:
    """Return whether a reply has the words of an answer, or a number of its value."""
    wanted, words = " ".join(_WORD.findall(answer)[:MOST_WORDS]), " ".join(_WORD.findall(reply))
    # An answer of one letter keeps its case, so that the option A is not the article.
    if len(wanted) > 1:
        wanted, words = wanted.casefold(), words.casefold()
    if wanted and f" {wanted} " in f" {words} ":
        return True
    return any(numbers.value_of(number) == answer for number in numbers.IN_PROSE.finditer(reply[-END_CHARS:]))


def _wordings(session: Session) -> dict[str, str]:
    waiting = (each.answer for each in session.open_round.agents) if session.open_round else ()
    return (
        session.spellings
        | session.wordings
        | session.long_answers
        | {answer.key: answer.shown for answer in waiting if answer}
    )
