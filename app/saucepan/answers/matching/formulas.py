"""Matching formulas that are spelt differently, in a child process under a deadline."""

import importlib.util
import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from saucepan.answers import keys
from saucepan.answers.keys import RATIONAL
from saucepan.answers.matching.numbers import NumberMatcher, UnitsInPlay, all_keys
from saucepan.children import Child, ChildDied, Pool
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer, Comparison, Matches, Session
from saucepan.core.settings import ReadingOptions
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Unavailable, invalid
from saucepan.fair_queue import FairQueue, QueueTimeout

SECONDS_A_ROUND = 3.0
# No comparison begins with less time than this, so that one which times out was itself too slow.
LEAST_SECONDS = 1.0
MOST_CHILDREN = 2
# How long a round may queue for a child before it is refused, to be sent again.
QUEUE_SECONDS = 20.0
# In `Session.unmatched`, a key beside this was not yet compared. A pair of two keys timed out.
WAITING = ""

_pool = Pool(lambda: Child("saucepan.answers.matching.formula_child"))
_queue = FairQueue(MOST_CHILDREN)


def is_installed() -> bool:
    return importlib.util.find_spec("math_verify") is not None


class FormulaMatcher(NumberMatcher):
    def __init__(self, options: ReadingOptions) -> None:
        super().__init__(options)
        self.exact = not options.tolerance

    def check_available(self, at: str) -> None:
        if not is_installed():
            raise invalid(
                f"{at}answer_kind",
                'is math, which needs Math-Verify: in a clone of Saucepan, run pip install ".[math]"',
                code="math_not_installed",
            )

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        return _needs_child(session, answers) or super().blocks(session, answers)

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        """Add an alias from each new answer to an equal earlier one."""
        by_value = super().match(session, answers)
        if not _needs_child(session, answers) or not is_installed():
            return replace(by_value, unmatched=session.unmatched)
        try:
            with _queue.thread_turn(QUEUE_SECONDS):
                return replace(_Comparisons(session, answers, by_value.aliases).run(), shown=by_value.shown)
        except QueueTimeout:
            raise Unavailable("too many rounds are waiting for symbolic comparison; try again", code="busy") from None

    def compare(self, session: Session, answer: Answer) -> Comparison:
        matches = self.match(session, [answer])
        aliases = matches.aliases
        joined = aliases.get(answer.key, answer.key)
        same: Comparison = {vote: True for vote in session.votes if aliases.get(vote, vote) == joined}
        if not same and matches.warnings:
            same = dict.fromkeys(session.votes)
        return same | super().compare(session, answer)


def _needs_child(session: Session, answers: Sequence[Answer]) -> bool:
    if any(other == WAITING for _, other in session.unmatched):
        return True
    new = {answer.key for answer in answers} - session.spellings.keys() - session.aliases.keys()
    known = new | session.spellings.keys()
    return bool(new) and len(known) > 1 and not all(key.startswith(RATIONAL) for key in known)


class _OutOfTime(Exception):
    """The round has too little time left for another comparison."""


class _Comparisons:
    """One round's comparisons: those of its new answers, and those that an earlier round had no time for."""

    def __init__(self, session: Session, answers: Sequence[Answer], aliases: dict[str, str]) -> None:
        self._aliases = dict(aliases)
        self._formulas = {answer.key: answer.shown for answer in answers} | session.wordings | session.spellings
        self._units = UnitsInPlay(all_keys(session, answers))
        self._timed_out = [pair for pair in session.unmatched if pair[1] != WAITING]
        # A formula is left out for good once it has timed out alone, or against two others.
        timeouts = Counter(key for pair in self._timed_out for key in pair)
        waiting = {key for key, other in session.unmatched if other == WAITING}
        # What is kept of a long answer is only its beginning, which proves nothing.
        usable = [
            key
            for key in dict.fromkeys([*session.spellings, *(answer.key for answer in answers)])
            if key not in aliases and timeouts[key] < 2 and len(self._formulas[key]) < MAX_ANSWER_CHARS
        ]
        self._votes = [key for key in usable if key in session.spellings and key not in waiting]
        self._waiting = [key for key in usable if key not in self._votes]
        self._asked: tuple[str, str] | None = None
        self._tried_alone: set[str] = set()
        self._deadline = 0.0

    def run(self) -> Matches:
        try:
            with _pool.borrow() as child:
                child.wait_until_ready()
                self._deadline = time.monotonic() + SECONDS_A_ROUND
                self._compare_waiting(child)
        except ChildDied:
            _pool.warm()
            self._timed_out += [self._asked] if self._asked else []
        unmatched = (*self._timed_out, *((key, WAITING) for key in self._waiting))
        matches = Matches(self._aliases, unmatched=unmatched)
        return replace(matches, warnings=(RoundWarning("math_timeout"),)) if self._waiting else matches

    def _compare_waiting(self, child: Child) -> None:
        while self._waiting:
            key = self._waiting[0]
            try:
                vote = next((vote for vote in self._votes if self._joins(child, key, vote)), None)
            except _OutOfTime:
                return
            if vote is None:
                self._votes.append(key)
            else:
                self._aliases |= dict.fromkeys(self._members(key), vote)
            del self._waiting[0]

    def _members(self, vote: str) -> list[str]:
        return [vote, *(key for key, joined in self._aliases.items() if joined == vote)]

    def _joins(self, child: Child, key: str, vote: str) -> bool:
        """Both x=3 and y=3 equal 3, so an answer must equal every spelling that is in the vote."""
        members = self._members(vote)
        if not self._units.agree(key, vote) or (vote, key) in self._timed_out:
            return False
        if key.startswith(RATIONAL) and any(member.startswith(RATIONAL) for member in members):
            return any(keys.value_of(member) == keys.value_of(key) for member in members)
        for alone in (vote, key):
            if alone not in self._tried_alone:
                self._tried_alone.add(alone)
                self._ask(child, alone, alone)
        return all(self._ask(child, member, key) for member in members if member in self._formulas)

    def _ask(self, child: Child, first: str, second: str) -> bool:
        if (seconds := self._deadline - time.monotonic()) < LEAST_SECONDS:
            raise _OutOfTime
        self._asked = (self._aliases.get(first, first), second)
        return bool(child.ask((self._formula(first), self._formula(second), seconds)))

    def _formula(self, key: str) -> str:
        """Return a rational by its value, since it may be written with words, as in "2 million"."""
        value = keys.value_of(key)
        return value[1:] if value.startswith(RATIONAL) and len(value) <= keys.MAX_KEY_CHARS else self._formulas[key]
