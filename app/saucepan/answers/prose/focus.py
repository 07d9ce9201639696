"""Finding the name, figure or phrase in an answer that is of the kind that the question asks for."""

import itertools
from collections.abc import Sequence

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.questions import Question, Word
from saucepan.answers.prose.terms import CONTENT


def candidates(words: Sequence[Word], question: Question) -> list[range]:
    """Return the positions of each run of words that could answer the question, the likeliest first."""
    if question.asks in ("yes or no", "anything"):
        return []
    if question.asks in ("date", "number"):
        figures = _runs(words, [word.is_figure for word in words])
        return sorted(figures, key=lambda run: words[run[-1]].is_date == (question.asks == "number"))
    names = _runs(words, [_is_in_name(words, position, question) for position in range(len(words))])
    phrases = _runs(words, [word.is_claim for word in words])
    return names + phrases if question.asks == "thing" else names or phrases


def find_focus(words: Sequence[Word], question: Question) -> range:
    """Return the positions of the words that answer the question. They are empty if there is no telling."""
    return next(iter(candidates(words, question)), range(0))


def _runs(words: Sequence[Word], flags: Sequence[bool]) -> list[range]:
    """Return each run of flagged positions that adds something to the question."""
    groups = (list(group) for flag, group in itertools.groupby(range(len(flags)), flags.__getitem__) if flag)
    return [range(group[0], group[-1] + 1) for group in groups if any(_can_answer(words[at]) for at in group)]


def _can_answer(word: Word) -> bool:
    is_empty = word.key in vocabulary.HARMLESS or (word.term.kind == "qualifier" and not word.proper)
    return word.added and not is_empty


def _is_in_name(words: Sequence[Word], position: int, question: Question) -> bool:
    word = words[position]
    if word.proper or not word.term.capital or word.term.kind not in CONTENT:
        return word.proper
    # Any word has a capital at the start of a sentence, and "Apple juice" is no name.
    return question.asks != "thing" or not any(each.is_claim for each in words[position + 1 : position + 2])
