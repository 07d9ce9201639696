"""Signs that two answers contradict each other, however many words they share."""

import itertools
from collections.abc import Iterator, Sequence

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.questions import Word, stem
from saucepan.answers.prose.statements import Statement
from saucepan.answers.prose.terms import CONTENT

# The most words between two names that are checked for having changed places.
MAX_WORDS_BETWEEN = 5
NEAR_WORDS = 3
# "Paris is the capital" and "in Rome in 1990" say the same either way round.
_SYMMETRIC = vocabulary.COPULAS | {"in", "on", "at"}


def conflict(first: Statement, second: Statement) -> str | None:
    """Return the sign of a contradiction, or None if there is none."""
    if first.guards != second.guards:
        return "a negation, hedge or condition"
    if set(_places(first, second)) & set(_places(second, first)):
        return "different words in the same place"
    if set(_relations(first.main)) & {(right, between, left) for left, between, right in _relations(second.main)}:
        return "words that have changed places"
    for meanings in vocabulary.MODALS, vocabulary.PERSONS:
        used = [{meanings[word.key] for word in each.main if word.key in meanings} for each in (first, second)]
        if all(used) and used[0].isdisjoint(used[1]):
            return "another modal verb or pronoun"
    if _has_own_subject(first, second) and _has_own_subject(second, first):
        return "other names from the question"
    if _passives(first.main) & _actives(second.main) or _passives(second.main) & _actives(first.main):
        return "active and passive"
    ours, theirs = _prefixes(first.main), _prefixes(second.main)
    if any(ours[key].isdisjoint(theirs[key]) for key in ours.keys() & theirs.keys()):
        return "another preposition"
    return None


def _places(one: Statement, other: Statement) -> Iterator[tuple[str, ...]]:
    """Yield the place of each word that `other` lacks, as the words around it. Names and figures need less context."""
    words = [word for word in one.words if not word.is_article]
    keys = ["", *(word.key for word in words), ""]
    near = _near_focus(one)
    for position, word in enumerate(words):
        if word.term.kind not in CONTENT or word.key in vocabulary.LINKING or stem(word.term) in other.stems:
            continue
        if not word.added and word in one.focused:
            continue  # "The Danube River" only repeats "which river".
        before, after = keys[position], keys[position + 2]
        if word.key in vocabulary.CLASSIFIERS and after == "of":
            continue  # "The town of Ornans" is "the city of Ornans".
        if word.added and word.is_figure:
            yield "figure", before
        elif word.added and word.proper and not word.aside:
            yield "name", before
        if word.term.start in near or word.proper or before == "(":
            yield "word", before, after


def _near_focus(statement: Statement) -> set[int]:
    """Return the offsets of the words that bear on the answer. Far from a name or a date, a word is mere detail."""
    main, focus = statement.main, statement.focus
    if focus and (main[focus[-1]].proper or main[focus[-1]].is_figure):
        main = main[max(focus.start - NEAR_WORDS, 0) : focus.stop + NEAR_WORDS]
    return {word.term.start for word in main}


def _relations(main: Sequence[Word]) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Yield each two nearby phrases with the words between them, unless those only list or equate them."""
    phrases: list[tuple[str, bool]] = []
    for position, word in enumerate(main):
        if word.proper and position and main[position - 1].proper:
            phrases[-1] = word.key, True  # A name is known by its last word.
        elif not word.is_article:
            phrases.append((word.key, word.term.kind in CONTENT))
    for start, (left, is_content) in enumerate(phrases):
        for end in range(start + 2, min(start + 2 + MAX_WORDS_BETWEEN, len(phrases))) if is_content else ():
            between = tuple(key for key, _ in phrases[start + 1 : end])
            is_list = {between[0], between[-1]} <= vocabulary.SEPARATORS
            if phrases[end][1] and phrases[end][0] != left and not is_list and not _SYMMETRIC.issuperset(between):
                yield left, between, phrases[end][0]


def _has_own_subject(one: Statement, other: Statement) -> bool:
    """Return whether an answer picks a name from the question that the other lacks, as for "Which of Ann and Tom?"."""
    given = [word for word in one.main if word.term.kind == "word" and word.term.capital and not word.added]
    given = [word for word in given if word not in one.focused]
    return bool(given) and all(stem(word.term) not in other.stems for word in given)


def _passives(main: Sequence[Word]) -> set[tuple[str, str]]:
    """Return each verb that "by" follows, with the word after that: "sued by Lang"."""
    words = [word for word in main if not word.is_article]
    triples = zip(words, words[1:], words[2:], strict=False)
    return {(stem(verb.term), agent.key) for verb, by, agent in triples if by.key == "by" and not verb.proper}


def _actives(main: Sequence[Word]) -> set[tuple[str, str]]:
    """Return each word with the next, which may be a verb and its object: "sued Lang"."""
    words = [word for word in main if not word.is_article]
    return {(stem(verb.term), after.key) for verb, after in itertools.pairwise(words)}


def _prefixes(main: Sequence[Word]) -> dict[str, set[str]]:
    """Return the prepositions before each added word, where they matter: "to Paris" is not "from Paris"."""
    prefixes: dict[str, set[str]] = {}
    words = [word for word in main if not word.is_article]
    for before, word in itertools.pairwise(words):
        is_position = before.key in ("in", "on") and word.term.kind == "word" and not word.term.capital
        if word.added and (is_position or before.key in vocabulary.DIRECTIONS):
            prefixes.setdefault(word.key, set()).add(vocabulary.DIRECTIONS.get(before.key, before.key))
    return prefixes
