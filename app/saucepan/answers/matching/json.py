"""Matching JSON answers within the `tolerance`, and counting who agrees on each field."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from saucepan.answers import json_paths, json_values
from saucepan.answers.json_paths import MISSING
from saucepan.answers.matching import Matcher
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
            value = _comparable(answer.shown)
            if vote := next((key for key, first in votes.items() if self._is_close(first, value)), None):
                aliases[answer.key] = vote
            else:
                votes[answer.key] = value
        return Matches(aliases)

    def compare(self, session: Session, answer: Answer) -> Comparison:
        if not self._tolerance:
            return super().compare(session, answer)
        value = _comparable(answer.shown)
        return {key: True for key, first in _votes(session).items() if self._is_close(first, value)}

    def count_fields(self, leader: str, answers: Sequence[str]) -> dict[str, int] | None:
        leading = _arguments(leader)
        voters = [(_arguments(shown), count) for shown, count in Counter(answers).items()]
        counts = {}
        for path in self._paths or list(dict.fromkeys(json_paths.all_paths(leading)))[:MOST_FIELDS]:
            if (own := json_paths.select(leading, [path])) is not MISSING:
                counts[path] = sum(n for other, n in voters if self._is_close(own, json_paths.select(other, [path])))
        return counts or None

    def _is_close(self, first: Any, second: Any) -> bool:
        if type(first) is not type(second):
            return False
        if isinstance(first, dict):
            return first.keys() == second.keys() and all(self._is_close(first[key], second[key]) for key in first)
        if isinstance(first, list):
            return len(first) == len(second) and all(map(self._is_close, first, second))
        if isinstance(first, Decimal) and max(abs(first.adjusted()), abs(second.adjusted())) <= json_values.MOST_ZEROS:
            return abs(Fraction(first) - Fraction(second)) <= self._tolerance
        return bool(first == second)


def _votes(session: Session) -> dict[str, Any]:
    return {key: value for key, shown in session.spellings.items() if (value := _comparable(shown)) is not MISSING}


def _comparable(shown: str) -> Any:
    """Return the value with its strings and its parallel calls in the one form that its key has."""
    try:
        value = json_values.load(json_values.key_of(json_values.load(shown)))
    except ValueError:
        return MISSING
    return sorted(value, key=lambda call: call["name"]) if json_values.is_calls(value) else value


def _arguments(shown: str) -> Any:
    """Return what the paths lead into: the value, or the arguments of its tool calls."""
    value = _comparable(shown)
    return [call["arguments"] for call in value] if json_values.is_calls(value) else value
