"""Answers of kind `math`, as far as they can be told apart without symbolic work."""

import re
from collections import deque

from saucepan.answers.rules1 import numbers, rationals, words
from saucepan.answers.rules1.cues import Cue
from saucepan.answers.rules1.markup import FORMULA, unwrap

# Marks the key of a rational. Two of those are equal only if their keys are.
RATIONAL = "="
# An answer in words, such as "no solution", is at most this long.
MOST_WORDS = 3

_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[,;! ]")
_SPACE = re.compile(r"(\\[A-Za-z]++\s(?=[A-Za-z])|(?<=\d)\s(?=\d))|\s")
# "2x" and "3 m" are products here, not quantities with units.
_VARIABLE = re.compile(r"(?<![A-Za-z\\])[A-Za-z]{1,2}(?![A-Za-z])|\d[A-Za-z]|!")
_HEDGE = re.compile(r"\A(?:approximately|about|exactly|equal to)\s")
_PROSE = re.compile(r"(?<![\\\w{])[a-z]{4}")
_TEXT = re.compile(r"\\(?:text|mathrm|mbox|textrm)\s?\{[^{}]{0,40}\}|(?<=\d)[eE](?=[-+]?\d)")


def identify(text: str) -> tuple[str, str] | None:
    shown = unwrap(text).removesuffix(".").strip()
    formula = re.sub(r"\\[dt]frac", r"\\frac", shown).replace("−", "-")
    if not _VARIABLE.search(_TEXT.sub("", formula)) and (number := numbers.identify_quantity(formula)):
        return RATIONAL + number[0], shown
    formula = re.sub(r"_\{(\w)\}", r"_\1", _LAYOUT.sub("", formula))
    if (value := rationals.evaluate(formula)) is not None:
        return RATIONAL + numbers.plain(value), shown
    key = _SPACE.sub(lambda space: space[1] or "", formula).lstrip(RATIONAL)
    return (key, shown) if key else None


def at_cue(cue: Cue) -> str | None:
    found = words.at_cue(cue)
    if not found or cue.form != "phrase":
        return found
    found = _HEDGE.sub("", found)
    prose = _PROSE.findall(FORMULA.sub("", _TEXT.sub("", found)))
    if not prose:
        return _result(unwrap(found))
    # "The answer is that the angle is $\\pi/2$." A sentence with one formula or number can mean no other.
    if not found[0].isdigit() and (inline := FORMULA.findall(found)):
        return _result(unwrap(inline[0])) if len(inline) == 1 else None
    if any(map(str.isdigit, found)):
        return numbers.at_cue(cue) or None
    return found if len(found.split()) <= MOST_WORDS else None


def uncued(text: str) -> str | None:
    """A short text is the answer. In a longer one it is the last formula or number, whichever is later."""
    if len(text) < 60 and not re.search(r"(?<![\\\w{])[A-Za-z]{2,}\s+[A-Za-z$]", text):
        return _result(text)
    last = deque(FORMULA.finditer(text), 1)
    if not last or any(map(str.isdigit, text[last[0].end() :])):
        return numbers.uncued(text)
    return unwrap(last[0][0]).rpartition("=")[2]


def _result(formula: str) -> str:
    """The result of a sum such as `120/8 = 15`. An equation with unknowns stays whole."""
    working, _, result = formula.rpartition("=")
    return formula if re.search("[A-Za-z]", re.sub(r"\\[A-Za-z]+", "", working)) else result
