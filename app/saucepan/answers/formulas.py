"""Formulas, as far as they can be told apart without symbolic work."""

import re
from collections import deque

from saucepan.answers import clauses, number_search, quantities, texts, units
from saucepan.answers.keys import RATIONAL
from saucepan.answers.markup import FORMULA, unwrap
from saucepan.answers.values import Cue, Identity

# An answer in words, such as "no solution", is at most this long.
MOST_WORDS = 3

_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[,;! ]")
_SPACE = re.compile(r"(\\[A-Za-z]++\s(?=[A-Za-z])|(?<=\d)\s(?=\d))|\s")
# "2x" and "3 m" are products here, not quantities with units, and "2,5" is a list.
_NO_QUANTITY = re.compile(r"(?<![A-Za-z\\])[A-Za-z]{1,2}(?![A-Za-z])|\d[A-Za-z]|!|(?<!\b0),(?!\d{3}(?!\d)|[}\\])|\d-\d")
_HEDGE = re.compile(r"\A(?:approximately|about|exactly|equal to)\s")
_PROSE = re.compile(r"(?<![\\\w{])[a-z]{4}")
_TEXT = re.compile(r"\\(?:text|mathrm|mbox|textrm)\s?\{[^{}]{0,40}\}|(?<=\d)[eE][-+]?(?=\d)")
_UNIT = re.compile(
    r"(?<=[\d}i)])(?:[\s~]{0,4}(?:\\[,; ])?\s?\\(?:text|mbox|mathrm)\{[^{}\d]{1,40}\}(?:\^\{?[23]\}?)?"
    r"|\s?\^\s?(?:\\circ|\{\\circ\})|°)\Z"
)


def identify(text: str) -> Identity | None:
    shown = re.sub(r"(?<![.\s])\.\Z", "", unwrap(text))
    formula = re.sub(r"\\[dt]frac", r"\\frac", shown).replace("−", "-")
    number, _, word = formula.partition(" ")
    has_unit = word not in ("A", "C", "F", "N", "V", "h") and units.canonical_unit(word)
    if not _NO_QUANTITY.search(number if has_unit else _TEXT.sub("", formula)):
        one = quantities.quantity(formula, is_number=True)
        if one and one.is_plain:
            return Identity(RATIONAL + one.value, shown, one.unit)
    formula, unit = split_unit(formula)
    formula = re.sub(r"_\{(\w)\}", r"_\1", _LAYOUT.sub("", formula))
    key = _SPACE.sub(lambda space: space[1] or "", formula).lstrip(RATIONAL)
    return Identity(key, shown, unit) if key else None


def split_unit(formula: str) -> tuple[str, str]:
    """Return the formula without a unit that is set as text at its end, and that unit."""
    if match := _UNIT.search(formula, max(len(formula) - 70, 0)):
        name = quantities.without_latex(match[0]).strip(" ~")
        unit = units.canonical_unit(name)
        if unit or (not units.is_qualifier(name) and units.is_counted(name, singular=False)):
            return formula[: match.start()], unit or units.unit_of_words(name)
    return formula, ""


def at_cue(cue: Cue) -> str | None:
    found = texts.answer_at(cue, lambda text: not _has_prose(text))
    if not found or cue.form != "phrase":
        return found
    found = _HEDGE.sub("", found)
    if not _has_prose(found):
        return result_of(unwrap(found))
    found = clauses.first_sentence(found)
    if clauses.CONDITION.search(found) or re.search(r"\s(?:if|when|for\sall)\s", found):
        return found
    # "The answer is that the angle is $\\pi/2$." A sentence with one formula or number can mean no other.
    if not found[:1].isdigit() and (inline := FORMULA.findall(found)) and re.search(r"\d|\\", "".join(inline)):
        if len(inline) == 1:
            return result_of(unwrap(inline[0]))
        return found if re.search(r"\d", FORMULA.sub("", found)) else "; ".join(map(unwrap, inline))
    if any(map(str.isdigit, found)):
        return number_search.at_cue(cue)
    return found if len(found.split()) <= MOST_WORDS else None


def stated(text: str) -> str | None:
    """Return a short text that has no prose, or a number that stands alone."""
    if len(text) < 60 and not re.search(r"(?<![\\\w{])[A-Za-z]{2,}\s+[A-Za-z$]", text):
        return result_of(text)
    return number_search.stated(text)


def uncued(text: str) -> str | None:
    """Return the last formula or number, whichever is later."""
    last = deque(FORMULA.finditer(text), 1)
    if not last or any(map(str.isdigit, text[last[0].end() :])):
        return number_search.uncued(text)
    return unwrap(last[0][0]).rpartition("=")[2]


def _has_prose(text: str) -> bool:
    return _PROSE.search(FORMULA.sub("", _TEXT.sub("", text))) is not None


def result_of(formula: str) -> str:
    """Return the result of a sum such as `120/8 = 15`. An equation with unknowns, or an inequality, stays whole."""
    working, _, result = formula.rpartition("=")
    is_sum = not re.search(
        "[A-Za-z<>!;]",
        re.sub(r"\\(?:[dt]?frac|times|cdot|div|sqrt|left|right|d?binom|sin|cos|tan|log|ln|circ|pi)", "", working),
    )
    return result if is_sum else formula
