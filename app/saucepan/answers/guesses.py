"""Guessing the answer in a reply that has no cue.

A guess cannot stop a session alone, but it can complete a majority. So a phrase that the reply denies, or puts a
condition on, is not returned.
"""

import re

from saucepan.answers import clauses, labels, number_search, numbers
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue

_BOLD_VALUE = re.compile(r"\*\*([^*\n]{1,60}?)(?<![:：])\.?\*\*(?!:)")
_DENIES = r"\b(?:not|no|never|nor|or|if|once(?=\s)|until|pending|than|wrong|incorrect|avoid)\b|n['’]t\b|\?"
_DOUBTFUL = re.compile(f"{_DENIES}|{clauses.BUT.pattern}|{clauses.CONCESSION}", re.IGNORECASE)
_THIS_IS = re.compile(r"\A(?:This|It|That)(?:['’]s|\sis)\san?\s")
_FEW_WORDS = re.compile(r"(?!(?i:sure|certainly|ok|okay|sorry|of course|\w+ question)\b)[\w()²-]+(?: [\w-]+){0,2}")
_RESULT = re.compile(r"(?:\b(?:is|are|be|comes\sto)|=)\s((?:(?!\bis\s)[^=]){1,30})\Z")


def emphasised(text: str, *, may_open: bool = False) -> str | None:
    """Return the one phrase in bold, with the unit that follows it. It may begin a sentence only if `may_open`."""
    if text.count("**") != 2 or not (bold := _BOLD_VALUE.search(text)) or clauses.CONDITION.search(text):
        return None
    before = clauses.BREAK.split(text[: bold.start()])[-1]
    after = "" if bold[0].endswith(".**") else clauses.BREAK.split(text[bold.end() :], 1)[0]
    is_placed = before.strip() or (may_open and unwrap(text) != unwrap(bold[0]))
    if not is_placed or _DOUBTFUL.search(f"{before} {after}") or clauses.OBJECTION.match(text, bold.end(1)):
        return None
    if after.startswith(" ") and numbers.NUMBER.match(bold[1]) and number_search.identify(bold[1]):
        return number_search.at_cue(Cue("phrase", bold[1] + after)) or None
    return labels.without_label(bold[1])


def likely_answer(text: str, is_atomic: clauses.AtomicTest) -> str | None:
    """Return the phrase in bold, else a short opening or last line, else the last result, as in "the total is 5"."""
    if (bold := emphasised(text, may_open=True)) or clauses.CONDITION.search(text):
        return bold
    opening = None if clauses.BUT.search(text) else unwrap(clauses.answer_at(_THIS_IS.sub("", text), is_atomic))
    for part in (clauses.first_line(text), opening, clauses.last_line(text)):
        if (words := part and labels.without_label(part)) and (_FEW_WORDS.fullmatch(words) or is_atomic(words)):
            return words
    with_figures = [sentence for sentence in clauses.BREAK.split(text) if re.search(r"\d", sentence)]
    result = _RESULT.search(with_figures[-1]) if with_figures and opening else None
    return result[1] if result and is_atomic(result[1]) and not _DOUBTFUL.search(result.string) else None
