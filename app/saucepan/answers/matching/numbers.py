"""Matching numbers: a bare number with one that has a unit, and numbers within the `tolerance` of each other."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from saucepan.answers import formulas, keys, numbers, units
from saucepan.answers.matching import Matcher
from saucepan.core.records import Answer, Comparison, Matches, Session
from saucepan.core.settings import ReadingOptions

# Past this many pairs of answers, comparing takes more than a few milliseconds.
QUICK_PAIRS = 2000


class UnitsInPlay:
    """The units of all of a session's answers."""

    def __init__(self, answer_keys: Iterable[str]) -> None:
        self._meant = units.meant(set(map(keys.unit_of, answer_keys)) - {""})
        self.are_several = len(set(self._meant.values())) > 1

    def agree(self, first: str, second: str) -> bool:
        """Return whether the answers with these keys are in the same unit."""
        one, other = keys.unit_of(first), keys.unit_of(second)
        if _is_percentage(first) != _is_percentage(second):
            return False
        return not self.are_several or self._meant.get(one, one) == self._meant.get(other, other)


class NumberMatcher(Matcher):
    def __init__(self, options: ReadingOptions) -> None:
        self._tolerance = Fraction(repr(options.tolerance)) if options.tolerance else None
        self._shows_units = options.answer_kind not in ("number", "math")

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        return len(answers) * (len(session.spellings) + len(answers)) > QUICK_PAIRS

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        known = all_keys(session, answers)
        if not self._tolerance and not any(map(keys.unit_of, known)):
            return Matches(session.aliases)
        in_play = UnitsInPlay(known)
        # Once a second unit is in play, a bare number leaves the vote that it had joined.
        aliases = {key: vote for key, vote in session.aliases.items() if in_play.agree(key, vote)}
        votes = {key: self._value(key, shown) for key, shown in session.spellings.items() if key not in aliases}
        for answer in answers:
            if answer.key in votes or answer.key in aliases:
                continue
            value = self._value(answer.key, answer.shown)
            distances = {
                vote: distance
                for vote, first in votes.items()
                if (distance := self._distance(first, value)) is not None and in_play.agree(vote, answer.key)
            }
            if distances:
                aliases[answer.key] = min(distances, key=distances.__getitem__)
            else:
                votes[answer.key] = value
        if in_play.are_several:
            return Matches(aliases)
        wordings = {answer.key: answer.shown for answer in answers} | session.spellings
        if self._shows_units:
            # A vote that a bare number began is shown as its first member that has the unit.
            wordings = session.wordings | wordings
            joined = reversed([(key, vote) for key, vote in aliases.items() if keys.unit_of(key)])
            return Matches(aliases, shown={vote: wordings[key] for key, vote in joined if not keys.unit_of(vote)})
        with_unit = (key for key in votes if keys.unit_of(key) and not _is_percentage(key))
        return Matches(aliases, shown={key: _without_unit(wordings[key]) for key in with_unit})

    def may_regroup(self, matches: Matches) -> bool:
        """A bare number leaves the vote that it joined if a later answer brings a second unit into play."""
        pairs = matches.aliases.items()
        return super().may_regroup(matches) or any(keys.unit_of(key) != keys.unit_of(vote) for key, vote in pairs)

    def compare(self, session: Session, answer: Answer) -> Comparison:
        """A bare number is neither right nor wrong where the same number was given in two units."""
        value = self._value(answer.key, answer.shown)
        close = [
            vote
            for vote in session.votes
            if self._distance(self._value(vote, session.spellings[vote]), value) is not None
        ]
        members = {vote: [vote, *(key for key, to in session.aliases.items() if to == vote)] for vote in close}
        in_play = UnitsInPlay([answer.key, *(key for joined in members.values() for key in joined)])
        same: Comparison = {}
        for vote, joined in members.items():
            key = max(joined, key=keys.unit_of)
            if in_play.agree(key, answer.key):
                same[vote] = True
            elif not keys.unit_of(key) or not keys.unit_of(answer.key):
                same[vote] = None
        return same

    def _value(self, key: str, shown: str) -> Fraction | str:
        """Return the number that a tolerance applies to, or else the key without its unit."""
        value = keys.value_of(key)
        if self._tolerance is None:
            return value
        number = numbers.from_plain(shown if value.startswith(keys.DIGEST) else value.removeprefix(keys.RATIONAL))
        return value if number is None else number

    def _distance(self, first: Fraction | str, second: Fraction | str) -> Fraction | int | None:
        """Return how far apart two values are, or None if they are too far to agree."""
        if isinstance(first, str) or isinstance(second, str) or self._tolerance is None:
            return 0 if first == second else None
        return distance if (distance := abs(first - second)) <= self._tolerance else None


def all_keys(session: Session, answers: Sequence[Answer]) -> list[str]:
    return [*session.spellings, *session.aliases, *(answer.key for answer in answers)]


def _is_percentage(key: str) -> bool:
    return keys.unit_of(key).startswith(("%", "‰"))


def _without_unit(shown: str) -> str:
    formula, unit = formulas.split_unit(shown)
    # A formula keeps the dollar sign that its first voter escaped.
    if unit or shown.startswith("\\$") or not (match := numbers.NUMBER.match(shown)):
        return formula
    return f"{match['sign'] or match['late_sign'] or ''}{match['numeral']}{match['scale'] or ''}"
