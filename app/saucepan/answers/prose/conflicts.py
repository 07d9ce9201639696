"""Signs that two answers contradict each other, however many words they share."""

import itertools
from collections.abc import Iterator

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.questions import stem
from saucepan.answers.prose.statements import Statement
from saucepan.answers.prose.terms import CONTENT

NEAR_WORDS = 3


def conflict(first: Statement, second: Statement) -> str | None:
    """Return the sign of a contradiction, or None if there is none."""
    if first.guards != second.guards:
        return "a negation, hedge or condition"
    if set(_places(first, second)) & set(_places(second, first)):
        return "different words in the same place"
    if _has_own_subject(first, second) and _has_own_subject(second, first):
        return "other names from the question"
    if (_is_relation(first) or _is_relation(second)) and _roles(first, second) != _roles(second, first):
        return "words that have changed places"
    return None


def _places(one: Statement, other: Statement) -> Iterator[tuple[str, ...]]:
    """Yield the place of each word that `other` lacks, as the words around it. Names and figures need less context."""
    words = [word for word in one.words if not word.is_article]
    keys = ["", *(word.key for word in words), ""]
    theirs = set(itertools.pairwise(word.key for word in other.words if not word.is_article))
    for word, following in itertools.pairwise(words):
        # "You may" is not "we must", and "in the box" is not "on the box".
        is_position = word.key in ("in", "on") and not following.proper and not following.is_figure
        matters = following.added or word.key not in vocabulary.PREPOSITIONS
        if (is_position or word.key in vocabulary.CONTRASTING) and matters and (word.key, following.key) not in theirs:
            yield "function", following.key
    # Far from a name or a figure that is the answer, a word is mere detail.
    is_sharp = any(word.proper or word.is_figure for word in one.focused)
    near = one.main[max(one.focus.start - NEAR_WORDS, 0) : one.focus.stop + NEAR_WORDS] if is_sharp else one.main
    for before, word, after in zip(keys, words, keys[2:], strict=False):
        # "The town of Ornans" is "the city of Ornans", and "the Danube River" only repeats "which river".
        is_harmless = word.key in (vocabulary.HARMLESS if after == "of" else vocabulary.LINKING)
        is_repeated = not word.added and word in one.focused
        if word.term.kind not in CONTENT or stem(word.term) in other.stems or is_harmless or is_repeated:
            continue
        if word.added and (word.is_figure or (word.proper and not word.aside)):
            yield "figure" if word.is_figure else "name", before
        if word in near or word.proper or before == "(":
            yield "word", before, after


def _has_own_subject(one: Statement, other: Statement) -> bool:
    """Return whether an answer picks a name from the question that the other lacks, as for "Which of Ann and Tom?"."""
    given = [word for word in one.main if word.term.kind == "word" and word.term.capital and not word.added]
    given = [word for word in given if word not in one.focused]
    return bool(given) and all(stem(word.term) not in other.stems for word in given)


def _is_relation(statement: Statement) -> bool:
    """Return whether no single name or figure is the answer, so that it matters who does what or has which amount."""
    amounts = sum(word.added and word.is_figure and not word.is_date for word in statement.main)
    return not statement.focus or (statement.focused[-1].is_figure and amounts > 1)


def _roles(one: Statement, other: Statement) -> list[str]:
    """Return the words that both answers have, in this one's order, and the "by" of a passive."""
    shared = {stem(word.term) for word in other.main if word.term.kind in CONTENT} | {"by"}
    return list(dict.fromkeys(key for word in one.main if (key := stem(word.term)) in shared))
