"""Finding the name, figure or phrase in an answer that is of the kind that the question asks for."""

import itertools
from collections.abc import Sequence

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.questions import Question, Word
from saucepan.answers.prose.terms import CONTENT


def find_focus(words: Sequence[Word], question: Question) -> range:
    """Return the positions of the words that answer the question. They are empty if there is no telling."""
    if question.asks in ("yes or no", "anything"):
        return range(0)
    if question.asks in ("date", "year", "number"):
        figures = _runs(words, [word.is_figure for word in words])
        return min(figures, key=lambda run: _is_other_figure(words, run, question), default=range(0))
    names = _runs(words, [_is_in_name(words, position, question) for position in range(len(words))])
    phrases = _runs(words, [word.is_claim for word in words])
    predicate = _predicate_start(words)

    def unlikeliness(run: range) -> tuple[bool, bool]:
        return _is_setting(words, run, question), 1 < run.start < predicate

    name = min(names, key=unlikeliness, default=None)
    if name and (question.asks != "thing" or not unlikeliness(name)[0]):
        return name
    phrase = min(phrases, key=unlikeliness, default=range(0))
    return name if name and (not phrase or unlikeliness(phrase)[0]) else phrase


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


def _predicate_start(words: Sequence[Word]) -> int:
    """Return the position of "is" in a sentence like "The firm that made it is Acme", or else 0."""
    given = [position for position, word in enumerate(words) if word.term.kind in CONTENT and not word.added]
    if not given or words[0].added:
        return 0
    for position, word in enumerate(words):
        if word.term.kind == "stop":
            break
        if word.key in vocabulary.COPULAS and position > given[len(given) // 2]:
            return 0 if words[position - 1].key in ("that", "which", "who", "and", "it") else position
    return 0


def _preposition(words: Sequence[Word], run: range) -> str:
    """Return the word before a phrase, leaving out articles."""
    return next((word.key for word in reversed(words[: run.start]) if not word.is_article), "")


def _is_setting(words: Sequence[Word], run: range, question: Question) -> bool:
    """Return whether a phrase describes the question's subject or the answer, as "in Rome" or "the Irish poet" do."""
    preposition = _preposition(words, run)
    last, following = words[run[-1]], words[run.stop : run.stop + 1]
    describes = any(word.term.kind == "word" and not word.term.capital for word in following)
    if describes and last.proper and run.start > 0 and last.key.endswith(vocabulary.NATIONALITY_ENDINGS):
        return True
    is_followed_by_name = any(word.proper for word in words[run.stop + 1 : run.stop + 2])
    if describes and is_followed_by_name and run.start > 1 and words[run.start - 1].is_article:
        return True
    if last.term.is_possessive and any(word.term.kind in CONTENT and not word.added for word in following):
        return True
    if any(words[at].proper and not words[at].added for at in (run if question.asks == "person" else run[:1])):
        return True
    if question.asks == "place":
        return preposition == "by"
    return preposition in ("in", "on", "at", "of", "from", "during") or (preposition, question.asks) == ("by", "thing")


def _is_other_figure(words: Sequence[Word], run: range, question: Question) -> bool:
    """Return whether a figure is a count where a date is asked for, or the reverse."""
    is_date = words[run[-1]].is_date
    return is_date and _preposition(words, run) in ("in", "of") if question.asks == "number" else not is_date
