"""Reading an answer against its question: which words it adds, and which of those are the answer itself."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from saucepan.answers.clauses import yes_or_no
from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.focus import find_focus
from saucepan.answers.prose.questions import Question, Word, stem
from saucepan.answers.prose.terms import CONTENT, Term, sentences, split

# An answer restates the question if it repeats this share of the question's content words, or this many of them.
RESTATED_SHARE = 0.25
RESTATED_WORDS = 3

_GUARDS = ("negation", "hedge", "condition")


class Statement(NamedTuple):
    """An answer, read against its question.

    `main` is `words` without the asides. `focus` holds the positions in `main` of the name, number or phrase that
    answers the question, and is empty if there is no telling. `guards` holds its negations, hedges and conditions.
    `claims` lists the keys of the added words in `main`, and `stems` holds every word's stem. `polarity` is "yes" or
    "no" if the answer says no more than that.
    """

    words: tuple[Word, ...]
    main: tuple[Word, ...]
    focus: range
    guards: frozenset[str]
    claims: tuple[str, ...]
    stems: frozenset[str]
    polarity: str | None

    @property
    def focused(self) -> tuple[Word, ...]:
        return self.main[self.focus.start : self.focus.stop]


def read_statement(text: str, question: Question) -> Statement:
    words: list[Word] = []
    answer = set[str]()
    for sentence in sentences(split(text)):
        read = _read_sentence(sentence, question)
        repeated = len({stem(word.term) for word in read} & question.given)
        restates = repeated > 0 and repeated >= min(RESTATED_SHARE * len(question.given), RESTATED_WORDS)
        if answer and _elaborates(read, answer, restates):
            words += [word._replace(aside=True) for word in read]
            continue
        main = [word for word in read if not word.aside]
        focus = find_focus(main, question)
        rivals = {main[at] for at in focus if main[at].proper or main[at].is_figure} if answer else set()
        words += [word._replace(is_rival=word in rivals) for word in read]
        is_terse = sum(word.added for word in main) == len(focus)
        if is_terse or restates:
            answer |= {main[position].key for position in focus}
    main = [word for word in words if not word.aside]
    guards = frozenset(_guards(main, question))
    claims = tuple(word.key for word in main if word.is_claim)
    stems = frozenset(stem(word.term) for word in words)
    polarity = _polarity(text, main, question)
    return Statement(tuple(words), tuple(main), find_focus(main, question), guards, claims, stems, polarity)


def answering_words(text: str, question: Question) -> list[str]:
    """Return the words that the answer adds to the question, as they are written, without asides or repeats."""
    statement = read_statement(text, question)
    if statement.polarity and (word := yes_or_no(text)):
        return [word]
    added = (word.term for word in statement.main if word.is_claim or word.term.kind == "negation")
    return list({term.key: text[term.start : term.end] for term in reversed(list(added))}.values())[::-1]


def _polarity(text: str, main: Sequence[Word], question: Question) -> str | None:
    """Return "yes" or "no" if the answer says that and at most gives a reason, or else None."""
    if question.asks in ("yes or no", "anything") and (word := yes_or_no(text)):
        return {"true": "yes", "false": "no"}.get(word.lower(), word.lower())
    if question.asks != "yes or no":
        return None
    # "It is returnable" and "It is not returnable" answer "Is the item returnable?" in its own words.
    said = [word for word in main if word.term.kind not in ("function", "pause", "stop")]
    stems = tuple(stem(word.term) for word in said if word.key != "not")
    negations = len(said) - len(stems)
    if not stems or question.order[-len(stems) :] != stems or negations > 1 or "not" in question.order:
        return None
    modals = {vocabulary.MODALS[word.key] for word in main if word.key in vocabulary.MODALS}
    return None if modals - {question.modal} else "no" if negations else "yes"


def _elaborates(sentence: Sequence[Word], answer: set[str], restates: bool) -> bool:
    """Return whether a sentence after the answer only says more about it, and neither corrects nor replaces it."""
    keys = {word.key for word in sentence}
    if sentence[0].term.kind in _GUARDS or keys & vocabulary.CORRECTIONS:
        return False
    if keys & answer:
        return "not" not in keys
    is_pronoun = sentence[0].key in vocabulary.PRONOUNS
    if is_pronoun and sentence[1].key in vocabulary.COPULAS and any(word.proper for word in sentence[2:4]):
        return False  # "It was really Ann Lee."
    return (is_pronoun or not restates) and sum(word.added for word in sentence) > 2


def _read_sentence(sentence: Sequence[Term], question: Question) -> list[Word]:
    words: list[Word] = []
    bracketed = remark = reason = said = False
    for position, (term, following) in enumerate(itertools.pairwise([*sentence, sentence[-1]])):
        added = term.kind in CONTENT and not question.gives(term)
        bracketed = bracketed or (term.key == "(" and position > 0)
        reason = reason or (term.key == "because" and said and question.asks != "anything")
        if term.key in (",", ";") and not bracketed:
            remark = said and following.key in vocabulary.REMARKS and question.asks != "anything"
        if term.kind == "condition" and not question.gives(term):
            bracketed = remark = reason = False
        if term.kind == "hedge" or term.key in ("or", "per", "each"):
            bracketed = False
        aside = (bracketed or remark or reason) and term.kind != "stop"
        # A capital that begins a sentence shows a name only if the next word has one too.
        proper = term.capital and term.kind in CONTENT and (position > 0 or following.capital)
        words.append(Word(term, added, aside, proper))
        said = said or (added and not aside and term.key not in vocabulary.LINKING)
        bracketed = bracketed and term.key != ")"
    return words


def _guards(main: Sequence[Word], question: Question) -> Iterator[str]:
    """Yield the negations with what they deny, the hedges and modal verbs, and every word under a condition."""
    conditional = denied = False
    # The question's own "not" may be repeated, but only before the same word.
    content = [stem(word.term) for word in main if word.term.kind not in ("function", "pause")]
    new_pairs = set(itertools.pairwise(content)) - set(itertools.pairwise(question.order))
    yield from (f"not {word}" for first, word in new_pairs if first == "not" and "not" in question.given)
    for word in main:
        modal = vocabulary.MODALS.get(word.key) if word.term.kind == "function" else None
        if modal and modal != question.modal and question.asks in ("yes or no", "anything"):
            yield modal
        if denied and word.term.kind in CONTENT:
            yield f"not {stem(word.term)}"
        is_guard = word.term.kind in _GUARDS and not question.gives(word.term)
        conditional = (conditional and word.term.kind != "stop") or (is_guard and word.term.kind == "condition")
        if is_guard or (conditional and word.added):
            yield word.key
        denied = (is_guard and word.term.kind == "negation") or (denied and word.term.kind == "function")
