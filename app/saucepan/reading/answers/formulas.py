"""Answers of kind `math`, as far as they can be told apart without symbolic work."""

import re
from collections import deque

from saucepan.reading.answers import numbers, rationals, words
from saucepan.reading.answers.cues import Cue
from saucepan.reading.answers.markup import unwrap

# Marks the key of a rational. Two of those are equal only if their keys are.
RATIONAL = "="

_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[,;! ]")
_SPACE = re.compile(r"(\\[A-Za-z]++\s(?=[A-Za-z])|(?<=\d)\s(?=\d))|\s")
_INLINE = re.compile(r"\$\$?([^$]{1,500})\$|\\[(\[]((?:(?!\\[(\[)\]]).){1,500})\\[)\]]", re.DOTALL)
# "2x" and "3 m" are products here, not quantities with units.
_VARIABLE = re.compile(r"(?<![A-Za-z\\])[A-Za-z]{1,2}(?![A-Za-z])|\d[A-Za-z]|!")
_PROSE = re.compile(r"(?<![\\\w{])[a-z]{4}")
_TEXT = re.compile(r"\\(?:text|mathrm|mbox|textrm)\s?\{[^{}]{0,40}\}|(?<=\d)[eE](?=[-+]?\d)")


def identify(text: str) -> tuple[str, str] | None:
    shown = unwrap(text).removesuffix(".").strip()
    formula = re.sub(r"\\[dt]frac", r"\\frac", shown).replace("−", "-")
    if not _VARIABLE.search(_TEXT.sub("", formula)) and (number := numbers.identify(formula)):
        return RATIONAL + number[0], shown
    formula = _LAYOUT.sub("", formula)
    if (value := rationals.evaluate(formula)) is not None:
        return RATIONAL + numbers.plain(value), shown
    key = _SPACE.sub(lambda space: space[1] or "", formula).lstrip(RATIONAL)
    return (key, shown) if key else None


def at_cue(cue: Cue) -> str | None:
    found = words.at_cue(cue)
    if found and cue.form == "phrase":
        # "The answer is approximately $\pi/2$ radians."
        inline = _INLINE.findall(found)
        if len(inline) == 1:
            return str(inline[0][0] or inline[0][1])
        if _PROSE.search(found):
            return numbers.standing_alone(cue) or found
    return found


def uncued(text: str) -> str | None:
    """A short text is the answer. In a longer one it is the last formula or number, whichever is later."""
    if len(text) < 60 and not re.search(r"(?<![\\\w{])[A-Za-z]{2,}\s+[A-Za-z$]", text):
        return text
    tail = text[-2000:]
    last = deque(_INLINE.finditer(tail), 1)
    if not last or numbers.uncued(tail[last[0].end() :].rjust(10)):
        return numbers.uncued(tail)
    return (last[0][1] or last[0][2]).rpartition("=")[2]
