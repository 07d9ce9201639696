"""Comparing two answers by the words that each adds to the question. In doubt, they are different."""

from collections.abc import Iterator, Sequence

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.conflicts import conflict
from saucepan.answers.prose.places import is_wider
from saucepan.answers.prose.questions import Question, Word, stem
from saucepan.answers.prose.statements import Statement
from saucepan.answers.prose.terms import CONTENT


def difference(first: Statement, second: Statement, question: Question) -> str | None:
    """Return what keeps two answers apart, or None if they say the same thing."""
    if [word.key for word in first.words] == [word.key for word in second.words]:
        return None
    if first.polarity or second.polarity:
        return _polar_difference(first, second)
    if first.claims and first.claims == second.claims:
        return conflict(first, second)
    if not first.focus or not second.focus:
        return "other words"
    return _focus_difference(first, second, question) or conflict(first, second)


def _polar_difference(first: Statement, second: Statement) -> str | None:
    """Compare answers of which one is a plain yes or no. Their reasons may differ, but not in names or figures."""
    if first.polarity != second.polarity:
        return "yes or no"
    ours, theirs = (
        {word.key for word in each.words if word.added and (word.is_figure or word.proper)} for each in (first, second)
    )
    return "other names or figures in both" if ours - theirs and theirs - ours else None


def _focus_difference(first: Statement, second: Statement, question: Question) -> str | None:
    """Compare answers that differ in their other words by the name, figure or phrase that the question asks for."""
    for one, other in (first, second), (second, first):
        if not {word.key for word in one.focused if word.added} & {word.key for word in other.focused}:
            return "another focus"
        if found := _uncovered(one, other, question):
            return found
    extra = [_extra(one, other) for one, other in ((first, second), (second, first))]
    is_dated = question.asks == "date" and all(each.focused[-1].is_date for each in (first, second))
    if is_dated or all(each.focused[-1].term.capital and not each.focused[-1].is_figure for each in (first, second)):
        have_figures = all(any(word.is_figure for word in each.values()) for each in extra)
        have_names = all(any(word.proper and not word.is_figure for word in each.values()) for each in extra)
        return "other names or figures in both" if have_figures or (have_names and not is_dated) else None
    # A common noun or an amount may be only the beginning of what is said, so only words that lead up to it may differ.
    follows = max(extra[0], default=-1) >= first.focus.start or max(extra[1], default=-1) >= second.focus.start
    return "other words" if all(extra) or follows else None


def _extra(one: Statement, other: Statement) -> dict[int, Word]:
    """Return the added words that `other` lacks, by their positions in `one.main`."""
    return {at: word for at, word in enumerate(one.main) if word.is_claim and stem(word.term) not in other.stems}


def _uncovered(one: Statement, other: Statement, question: Question) -> str | None:
    """Return which part of one answer the other lacks, apart from mere detail."""
    main, focus, last = one.main, one.focus, one.focused[-1]
    extra = set(_extra(one, other))
    is_longer_name = {word.key for word in other.focused} <= {word.key for word in one.focused}
    if question.asks == "person" and focus[-1] not in extra and is_longer_name:
        # "Keats" only leaves out the forename of "John Keats".
        extra -= {position for position in focus if main[position].term.kind == "word"}
    if extra.intersection(focus):
        return "part of the focus"
    if extra.intersection(_attached(main, focus)):
        return "a word attached to the focus"
    for separators, item in _following_items(main, focus.stop):
        member = main[item.start]
        is_alike = (member.term.capital, member.is_figure) == (last.term.capital, last.is_figure)
        if separators == {","} and last.term.capital and is_wider(main[item[-1]].key, last.key):
            extra -= set(item)
        elif extra.intersection(item) and separators != {",", "the"} and (is_alike or "or" in separators):
            return "a member of a list"
    if any(main[at].is_rival for at in extra):
        return "a second answer"
    # Further words are mere detail only in a sentence that is about the question, or that presents its answer.
    is_on_topic = any(word.term.kind in CONTENT and not word.added for word in main)
    is_presented = any(word.key in vocabulary.COPULAS for word in main[: focus.start])
    return "other words" if extra and not is_on_topic and not is_presented else None


def _attached(main: Sequence[Word], focus: range) -> Iterator[int]:
    """Yield the positions of the words that would make the focus another thing, as in "a pupil of Plato"."""
    last = main[focus[-1]]
    for position in focus.start - 1, focus.stop:
        is_word = 0 <= position < len(main) and main[position].term.kind == "word"
        # A plain word beside a name describes it, or is its verb.
        if not is_word or not last.term.capital or last.term.is_possessive:
            yield position
    before = [position for position in range(focus.start) if not main[position].is_article][-2:]
    if before and main[before[-1]].key in ("of", "than"):
        yield before[0]
    if before and main[before[-1]].term.kind == "qualifier":
        yield before[-1]
    after = [word.key for word in main[focus.stop : focus.stop + 2]]
    # "The Duke of York", "1990 to 1995" and "Paris is unsuitable" say something else than their first word.
    links = ("to", "through") if last.is_figure else ("of", *vocabulary.COPULAS)
    if len(after) == 2 and after[0] in links and not is_wider(after[1], last.key):
        yield focus.stop + 1


def _following_items(main: Sequence[Word], position: int) -> Iterator[tuple[set[str], range]]:
    """Yield each further member of a list that goes on at `position`, after the words that separate it."""
    fillers = vocabulary.SEPARATORS | vocabulary.ARTICLES | {"or"}
    while position < len(main) and main[position].key in fillers - vocabulary.ARTICLES:
        start = next((each for each in range(position, len(main)) if main[each].key not in fillers), len(main))
        end = next((each for each in range(start, len(main)) if main[each].term.kind not in CONTENT), len(main))
        if start == end:
            return
        yield {word.key for word in main[position:start]}, range(start, end)
        position = end
