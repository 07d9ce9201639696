"""Splitting prose into terms: words, numbers, dates and punctuation, each with one key for all its spellings."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from saucepan.answers import dates, numbers
from saucepan.answers.prose import vocabulary
from saucepan.answers.units import canonical_unit

TermKind = Literal["word", "function", "negation", "hedge", "condition", "qualifier", "number", "date", "pause", "stop"]
CONTENT = ("word", "number", "date", "qualifier")


class Term(NamedTuple):
    """One term, and where it is in the text. A `pause` is punctuation within a sentence, and a `stop` ends one."""

    kind: TermKind
    key: str
    start: int
    end: int
    capital: bool = False
    unit: str | None = None
    is_possessive: bool = False


_MONTH = "|".join(sorted(dates.MONTHS, key=len, reverse=True))
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# Latin accents, and the vowel signs of the Indian and Thai scripts, are not letters to `\w`.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0981-\u0e4e])"

_TERM = re.compile(
    rf"""(?P<citation>(?<=[^\s\[])\ ?\[\^?\d{{1,2}}\](?=\ ?\[|[.,]|\ *$|\ (?-i:[A-Z]))|【[^】\n]{{1,40}}】)
    |(?P<filler>only\ (?=\d|(?:one|two|three|four|five)\b))
    |(?P<bullet>^[ \t]{{0,8}}(?:\d{{1,2}}[.)]|[-*•])[ \t](?=\S))
    |(?P<date>\d{{4}}-\d\d-\d\d\b|(?:{_DAY}\ (?:of\ )?(?:{_MONTH})|(?:{_MONTH})\.?\ {_DAY}(?![:.,]\d))\b
        (?:,?\ \d{{4}}\b)?|(?:{_MONTH}),?\ \d{{4}}\b)
    |(?P<digits>(?:(?<![\w)])[-−])?(?:\d+|(?<![\w.])(?=\.\d))(?:[.,:/]\d+)*(?:(?:st|nd|rd|th|(?<=0)['’]?s)\b)?
        (?:\ (?:hundred|thousand|[mb]illion|trillion)\b)?)
    |(?P<per>(?<=\d\ )(?:an?|each)(?=\ \w))
    |(?P<country>(?-i:(?P<usa>United\ States(?:\ of\ America)?\b|USA?\b|U\.S\b\.?(?:A\b\.?)?)
        |United\ Kingdom\b|UK\b|U\.K\b\.?))
    |(?P<initials>(?-i:[A-Z]\.(?:\ ?[A-Z]\.){{1,5}}|(?:[ap]\.m\.)))
    |(?P<word>{_LETTER}+(?:['’]{_LETTER}+)*(?:[+\#]+|(?<=\b[ABO])[-−](?!\w))?)
    |(?P<stop>(?<![.!?])[.!?]++(?=[\s"”’'*)\[]|$)|\n|[。！？])
    |(?P<pause>[,;:()—，；]|\s[-–]\s)
    |(?P<symbol>(?<![\w)])-(?=[$€£¥₹])|[^\s\w.!?"'“”‘’«»*`\#\[\]‐‑–-])""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_NAME = re.compile(
    r"[A-Z]{2,}\b|(?:Will|May) [A-Z]|(?<=\w[ -])(?:A\b|I\b(?! [a-z]|['’]))|A\b(?! (?!is\b|was\b|and\b|or\b)\w)|I\."
)
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_KINDS: dict[TermKind, frozenset[str]] = {
    "negation": vocabulary.NEGATIONS,
    "hedge": vocabulary.HEDGES,
    "condition": vocabulary.CONDITIONS,
    "qualifier": vocabulary.QUALIFIERS,
    "function": vocabulary.FUNCTION_WORDS,
}
_CONTRACTED = {"can't": "can", "won't": "will", "shan't": "shall", "cannot": "can"}


def split(text: str) -> list[Term]:
    """Return the terms of `text` in order. Quotation marks, emphasis, bullets and citations are left out."""
    terms: list[Term] = []
    for match in _TERM.finditer(text):
        before = text[terms[-1].start : match.start()] if terms and match[0] == "." else ""
        is_abbreviation = (len(before) == 1 and before.isupper()) or before.lower() in vocabulary.ABBREVIATIONS
        terms.extend(() if is_abbreviation else _terms(match))
    return _join_units(list(_find_names(terms, text)), text)


def _find_names(terms: list[Term], text: str) -> Iterator[Term]:
    """Turn function words into content where they are part of a name: "vitamin A", "A. Smith", "the WHO"."""
    for term in terms:
        if term.kind == "function" and term.capital and _NAME.match(text, term.start):
            term = term._replace(kind="word")
        yield term


def _join_units(terms: list[Term], text: str) -> list[Term]:
    """Make one term of a number and its unit or currency."""
    joined: list[Term] = []
    for term in terms:
        if joined and text[joined[-1].end : term.start] in ("", " ", "\xa0", "\u202f", "-"):
            last = joined[-1]
            takes_unit = last.kind == "number" and not last.unit and term.kind == "word"
            if takes_unit and (unit := canonical_unit(text[term.start : term.end])):
                joined[-1] = last._replace(end=term.end, unit=unit)
                continue
            if term.kind == "number" and last.kind == "word" and unicodedata.category(last.key[0]) == "Sc":
                joined[-1] = term._replace(start=last.start, unit=canonical_unit(last.key) or last.key)
                continue
        joined.append(term)
    return joined


def _terms(match: re.Match[str]) -> Iterator[Term]:
    text, span = match[0], match.span()
    match match.lastgroup:
        case "date":
            yield Term("date", dates.iso_date(text) or text.lower().replace(",", ""), *span)
        case "digits":
            yield Term("number", _number(text), *span)
        case "per":
            yield Term("qualifier", "per", *span)
        case "country":
            yield Term("word", "us" if match["usa"] else "uk", *span, capital=True)
        case "initials":
            yield Term("word", text.replace(".", "").replace(" ", "").lower(), *span, capital=text[0].isupper())
        case "word":
            yield from _word(text, *span)
        case "stop":
            yield Term("stop", text[-1], *span)
        case "pause":
            yield Term("pause", text.strip(), *span)
        case "symbol":
            yield Term("function", "and", *span) if text == "&" else Term("word", text, *span)


def sentences(terms: Sequence[Term]) -> Iterator[list[Term]]:
    """Yield each sentence, ending in its stop. The lines of a list are one sentence."""
    sentence: list[Term] = []
    for term in terms:
        if term.key == "\n" and sentence:
            sentence.append(term._replace(kind="pause", key=";"))
        elif term.kind != "stop":
            sentence.append(term)
        elif sentence:
            yield [*sentence, term]
            sentence = []
    if sentence:
        yield [*sentence, Term("stop", ".", sentence[-1].end, sentence[-1].end)]


def _number(text: str) -> str:
    """Return the value, except that "3.10" may be a version and "03/05" a date, which keep their spelling."""
    digits = re.sub(r"(?:st|nd|rd|th)\Z|['’]", "", text.lower())
    number = None if re.search(r"/|\A0\d|\.\d*[1-9]0+\Z", digits) else numbers.NUMBER.fullmatch(digits)
    return (number and numbers.value_of(number)) or digits


def _word(text: str, start: int, end: int) -> Iterator[Term]:
    word = text.lower() if text.isascii() else _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    word = word.replace("’", "'")
    if word.endswith("n't") or word == "cannot":
        yield Term("function", _CONTRACTED.get(word, word[:-3]), start, end)
        yield Term("negation", "not", start, end)
        return
    is_possessive = word.endswith("'s")
    word = re.sub(r"'(?:s|re|ve|ll|m|d)\Z", "", word).replace("'", "")
    capital = text[0].isupper()
    if kind := next((kind for kind, words in _KINDS.items() if word in words), None):
        yield Term(kind, word, start, end, capital)
    elif (digits := str(vocabulary.ORDINALS.get(word) or numbers.with_digits(word))).isdecimal():
        yield Term("number", digits, start, end, capital)
    else:
        yield Term("word", _singular(word), start, end, capital, is_possessive=is_possessive)


def _singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else word[:-1]
