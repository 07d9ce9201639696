"""What a question asks for, and which words it gives."""

import functools
import itertools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from saucepan.answers.prose import vocabulary
from saucepan.answers.prose.terms import Term, sentences, split

Asks = Literal["person", "place", "thing", "date", "number", "yes or no", "anything"]

_ENDING = re.compile(r"(?<=\w{3})(?:ing|e[dr]?)\Z")
_SYNONYMS = {_ENDING.sub("", word): each[0] for each in map(str.split, vocabulary.SYNONYMS.split(",")) for word in each}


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

    The words that it offers as answers, as "Mars or Venus?" does, are not in `given`.
    `order` lists the stems as they stand in the question, and `modal` is the modal verb that it uses.
    """

    asks: Asks
    given: frozenset[str]
    order: tuple[str, ...]
    modal: str | None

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
    return Question(_asks([term.key for term in terms]), frozenset(given - {"or"}), order, modal)


def stem(term: Term) -> str:
    """Return a form that is the same for "paint", "painted" and "painter"."""
    if term.kind == "number":
        return f"{term.key} {term.unit}" if term.unit else term.key
    if term.kind not in ("word", "hedge"):
        return term.key
    root = _ENDING.sub("", term.key)
    return _SYNONYMS.get(root, root)


def _options(terms: Sequence[Term]) -> frozenset[str]:
    """Return the words on either side of "or", and every name in a question that has one."""
    kept = [term for term in terms if term.kind not in ("function", "pause")]
    beside = {each.key for pair in itertools.pairwise(kept) if "or" in (pair[0].key, pair[1].key) for each in pair}
    return frozenset(beside | {term.key for term in kept if beside and term.capital})


def _asks(keys: Sequence[str]) -> Asks:
    asking = [pair for pair in itertools.pairwise([*keys, ""]) if pair[0] in vocabulary.QUESTION_WORDS]
    # In "When it rains, which door leaks?" the first question word only begins a condition.
    word, following = asking[-1 if keys[0] == "when" and "," in keys else 0] if asking else ("", "")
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
        case "what" | "which" if following != "year" and (
            following in vocabulary.PLACES or f"in {word}" in " ".join(keys)
        ):
            return "place"
        case "what" | "which":
            return "date" if following == "year" else "thing"
        case "how" if following in vocabulary.MEASURES:
            return "number"
    # "Name the river" and "The largest planet is" ask for a thing too.
    return "thing" if keys and (keys[0] == "name" or keys[-1] in vocabulary.COPULAS) and word != "why" else "anything"
