"""Matching JSON answers within the `tolerance`, and counting who agrees on each field."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from saucepan.answers import json_paths, json_values
from saucepan.answers.json_paths import MISSING
from saucepan.answers.matching import Matcher
from saucepan.answers.texts import text_key
from saucepan.core.records import Answer, Comparison, Matches, Session
from saucepan.core.settings import ReadingOptions

MOST_FIELDS = 256
# Past this many pairs of characters, comparing takes more than a few milliseconds.
QUICK_CHARS = 20_000


class JsonMatcher(Matcher):
    def __init__(self, options: ReadingOptions) -> None:
        self._paths = options.answer_fields
        self._tolerance = Fraction(repr(options.tolerance or 0))

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        rivals = len(session.spellings) + len(answers) if self._tolerance else 1
        return rivals * sum(len(answer.shown) for answer in answers) > QUICK_CHARS

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        if not self._tolerance:
            return Matches(session.aliases)
        aliases, votes = dict(session.aliases), _votes(session)
        for answer in answers:
            if answer.key in votes or answer.key in aliases:
                continue
            value = json_values.load(answer.shown)
            if vote := next((key for key, first in votes.items() if self._is_close(first, value)), None):
                aliases[answer.key] = vote
            else:
                votes[answer.key] = value
        return Matches(aliases)

    def compare(self, session: Session, answer: Answer) -> Comparison:
        if not self._tolerance:
            return super().compare(session, answer)
        value = json_values.load(answer.shown)
        return {key: True for key, first in _votes(session).items() if self._is_close(first, value)}

    def count_fields(self, leader: str, answers: Sequence[str]) -> dict[str, int] | None:
        leading = _arguments(leader)
        voters = [(_arguments(shown), count) for shown, count in Counter(answers).items()]
        counts = {}
        for path in self._paths or list(dict.fromkeys(json_paths.all_paths(leading)))[:MOST_FIELDS]:
            if (own := json_paths.select(leading, [path])) is not MISSING:
                counts[path] = sum(n for other, n in voters if self._is_close(own, json_paths.select(other, [path])))
        return counts or None

    def _is_close(self, first: Any, second: Any, *, exact: bool = False) -> bool:
        """`exact` is true within a tool call, whose strings must be the same to the letter."""
        if type(first) is not type(second):
            return False
        if isinstance(first, dict):
            exact = exact or json_values.is_calls([first])
            return first.keys() == second.keys() and all(
                self._is_close(first[key], second[key], exact=exact) for key in first
            )
        if isinstance(first, list):
            if json_values.is_calls(first) and json_values.is_calls(second):
                first, second = (sorted(calls, key=_call_order) for calls in (first, second))
            return len(first) == len(second) and all(
                self._is_close(*pair, exact=exact) for pair in zip(first, second, strict=True)
            )
        if first == second:
            return True
        if isinstance(first, Decimal) and max(abs(first.adjusted()), abs(second.adjusted())) <= json_values.MOST_ZEROS:
            return abs(Fraction(first) - Fraction(second)) <= self._tolerance
        return isinstance(first, str) and not exact and text_key(first) == text_key(second)


def _votes(session: Session) -> dict[str, Any]:
    votes = {}
    for key, shown in session.spellings.items():
        with contextlib.suppress(ValueError):
            votes[key] = json_values.load(shown)
    return votes


def _call_order(call: dict[str, Any]) -> tuple[str, str]:
    return call["name"], json_values.key_of(call["arguments"])


def _arguments(shown: str) -> Any:
    """Return what the paths lead into: the value, or the arguments of its tool calls."""
    try:
        value = json_values.load(shown)
    except ValueError:
        return None
    return [call["arguments"] for call in sorted(value, key=_call_order)] if json_values.is_calls(value) else value
