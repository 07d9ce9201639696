"""Finding the name, figure or phrase in an answer that is of the kind that the question asks for."""

import itertools
from collections.abc import Sequence

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.places import is_wider
from saucepan.answers.prose.questions import Question, Word
from saucepan.answers.prose.terms import CONTENT


def find_focus(words: Sequence[Word], question: Question) -> range:
    """Return the positions of the words that answer the question. They are empty if there is no telling."""
    if question.asks in ("yes or no", "anything"):
        return range(0)
    if question.asks in ("date", "number"):
        figures = _runs(words, [word.is_figure for word in words])
        return min(figures, key=lambda run: words[run[-1]].is_date == (question.asks == "number"), default=range(0))
    names = _runs(words, [_is_in_name(words, position, question) for position in range(len(words))])
    phrases = _runs(words, [word.is_claim for word in words])
    runs = names + phrases if question.asks == "thing" else names or phrases
    predicate = _predicate_start(words)
    return min(runs, key=lambda run: (_is_setting(words, run, question), 1 < run.start < predicate), default=range(0))


def _predicate_start(words: Sequence[Word]) -> int:
    """Return the position of "is" in a sentence like "The firm that made it is Acme", or else 0."""
    sentence = list(itertools.takewhile(lambda word: word.term.kind != "stop", words))
    given = [at for at, word in enumerate(sentence) if word.term.kind in CONTENT and not word.added]
    later = range(given[len(given) // 2] + 1, len(sentence)) if given and not words[0].added else ()
    copula = next((at for at in later if words[at].key in vocabulary.COPULAS), 0)
    return 0 if copula and words[copula - 1].key in ("that", "which", "who", "and", "it") else copula


def _is_setting(words: Sequence[Word], run: range, question: Question) -> bool:
    """Return whether a phrase describes the question's subject or the answer, as "in Rome" or "the Irish poet" do."""
    last, following = words[run[-1]], words[run.stop : run.stop + 1]
    preposition = next((word.key for word in reversed(words[: run.start]) if not word.is_article), "")
    describes = any(word.term.kind == "word" and not word.term.capital for word in following)
    is_adjective = last.proper and last.key.endswith(("an", "ish", "ese", "ch", "greek", "swiss")) and run.start > 0
    is_given = any(words[at].proper and not words[at].added for at in (run if question.asks == "person" else run[:1]))
    if is_given or (describes and (is_adjective or (last.term.is_possessive and not following[0].added))):
        return True
    if question.asks == "place":
        return preposition == "by" or ("city" in question.given and is_wider(last.key, ""))
    return preposition in ("in", "on", "at", "of", "from", "during")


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
