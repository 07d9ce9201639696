"""What a question asks for, and which words it gives."""

import functools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.terms import Term, sentences, split

Asks = Literal["person", "place", "thing", "date", "year", "number", "yes or no", "anything"]


class Word(NamedTuple):
    """A term of an answer, in its context.

    `added` says that it is content which the question does not have. `aside` says that it is in brackets,
    a reason or a remark, or in a sentence after the one that answers. `proper` says that it is part of a name.
    `is_rival` says that it is the focus of a later sentence that answers the question again.
    """

    term: Term
    added: bool
    aside: bool
    proper: bool
    is_rival: bool = False

    @property
    def key(self) -> str:
        return f"{self.term.key} {self.term.unit}" if self.term.unit else self.term.key

    @property
    def is_article(self) -> bool:
        return self.term.kind == "function" and self.term.key in vocabulary.ARTICLES

    @property
    def is_figure(self) -> bool:
        return self.term.kind in ("number", "date")

    @property
    def is_date(self) -> bool:
        return self.term.kind == "date" or re.fullmatch(r"\d{4}s?", self.key) is not None

    @property
    def is_claim(self) -> bool:
        """Whether the word is added, and more than a way to lead up to the answer."""
        return self.added and (self.proper or self.term.key not in vocabulary.HARMLESS)


class Question(NamedTuple):
    """`given` holds the stems of the words that an answer may repeat without saying anything.

    `options` holds the words that it offers as answers, as "Mars or Venus?" does. They are not in `given`.
    `order` lists the stems as they stand in the question, and `modal` is the modal verb that it uses.
    """

    asks: Asks
    given: frozenset[str]
    options: frozenset[str]
    order: tuple[str, ...]
    modal: str | None

    @property
    def is_ordered(self) -> bool:
        """Whether the order of a list in the answer matters."""
        return any(_without_ending(word) in self.order for word in vocabulary.ORDER_WORDS)

    def gives(self, term: Term) -> bool:
        return stem(term) in self.given


@functools.lru_cache(256)
def read_question(text: str) -> Question:
    parts = list(sentences(split(text)))
    # A passage before the question holds the answer, so only the last question's own words are given.
    asked = [part for part in parts if part[-1].key in "?？"] or parts
    terms = [term for term in (asked[-1] if asked else []) if term.kind != "stop"]
    options = _options(terms)
    order = tuple(stem(term) for term in terms if term.kind not in ("function", "pause"))
    given = {stem(term) for term in terms if term.kind not in ("function", "pause") and term.key not in options}
    modal = next((vocabulary.MODALS[term.key] for term in terms if term.key in vocabulary.MODALS), None)
    return Question(_asks(_keys(terms)), frozenset(given - {"or"}), options, order, modal)


def stem(term: Term) -> str:
    """Return a form that is the same for "paint", "painted" and "painter"."""
    if term.kind == "number":
        return f"{term.key} {term.unit}" if term.unit else term.key
    if term.kind not in ("word", "hedge"):
        return term.key
    root = _without_ending(vocabulary.IRREGULAR_VERBS.get(term.key, term.key))
    return _SYNONYMS.get(root, root)


def _without_ending(word: str) -> str:
    for ending in "ing", "ed", "er", "e":
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word


_SYNONYMS = {_without_ending(word): _without_ending(group[0]) for group in vocabulary.SYNONYMS for word in group}


def _options(terms: Sequence[Term]) -> frozenset[str]:
    """Return the words on either side of "or", and the earlier members of a list that ends in it."""
    kept = [term for term in terms if term.key not in vocabulary.ARTICLES | vocabulary.PREPOSITIONS]
    is_choice = any(term.key == "or" for term in kept)
    options = set[str]()
    for position, term in enumerate(kept):
        if term.key == "or" or (is_choice and term.key == "," and "or" in _keys(kept[position : position + 9])):
            options.update(_nearest(kept[position + 1 : position + 5]))
            if term.key == "or" or kept[position - 1].capital:
                options.update(_nearest(kept[max(position - 4, 0) : position][::-1]))
    return frozenset(options)


def _nearest(terms: Sequence[Term]) -> list[str]:
    """Return the first word, or the whole name that it begins."""
    words: list[str] = []
    for term in terms:
        if term.kind in ("function", "pause") or term.key == "or" or (words and not term.capital):
            break
        words.append(term.key)
        if not term.capital:
            break
    return words


def _keys(terms: Sequence[Term]) -> list[str]:
    return [term.key for term in terms]


def _question_word(keys: Sequence[str]) -> int | None:
    """Return the position of the word that asks: "which" in "When it rains, which door leaks?"."""
    positions = [position for position, key in enumerate(keys) if key in vocabulary.QUESTION_WORDS]
    if not positions:
        return None
    position = next((each for each in positions if keys[each] in ("what", "which", "how")), positions[0])
    return 0 if positions[0] == 0 and (keys[0] != "when" or "," not in keys[:position]) else position


def _asks(keys: Sequence[str]) -> Asks:
    position = _question_word(keys)
    word, following = ("", "") if position is None else (keys[position], "".join(keys[position + 1 : position + 2]))
    if keys and keys[0] in vocabulary.AUXILIARIES and word not in ("what", "which"):
        return "anything" if "or" in keys else "yes or no"
    match word:
        case "who" | "whom" | "whose":
            return "person"
        case "where":
            return "place"
        case "when":
            return "date"
        case "what" | "which" if following in (*vocabulary.MODALS, "happened", "happen"):
            return "anything"
        case "what" | "which":
            return "year" if following == "year" else "thing"
        case "how" if following in vocabulary.MEASURES:
            return "number"
    # "Name the river", "The largest planet is" and "How is he better known?" ask for a thing too.
    is_naming = keys and (keys[0] == "name" or keys[-1] in vocabulary.COPULAS | {"called", "known"})
    return "thing" if is_naming and word != "why" else "anything"
