"""Matchers, which decide whether answers with different keys are the same vote."""

from collections.abc import Sequence
from typing import Protocol

from saucepan.core.records import Answer, Comparison, Matches, Session


class PairJudge(Protocol):
    """A model that the operator named for comparing answers."""

    def judge(self, question: str | None, pairs: Sequence[tuple[str, str]]) -> Sequence[bool | None]:
        """Return for each pair whether its answers say the same thing, or None where the model did not tell in time."""


class Matcher:
    """The matcher that keeps answers with different keys apart. Subclasses join some of them."""

    # True if the answers that it joins have the very same value, so that a retried round may spell them either way.
    exact = False

    def check_available(self, at: str) -> None:
        """Raise `Invalid` if this process lacks something that the matcher needs. `at` is the settings' path."""

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        """Return whether `match` or `compare` could be slow or wait, and so must run off the event loop."""
        return False

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        """Assign `answers`, which are distinct and in the order of their first voters, to the session's votes."""
        return Matches(session.aliases)

    def may_regroup(self, matches: Matches) -> bool:
        """Return whether a later `match` could join or split these votes. A panel cannot end early then."""
        return bool(matches.unmatched)

    def compare(self, session: Session, answer: Answer) -> Comparison:
        """Return the session's votes that say the same as a gold answer, or as an answer put to the gate."""
        aliases = self.match(session, [answer]).aliases
        joined = aliases.get(answer.key, answer.key)
        return {vote: True for vote in session.votes if aliases.get(vote, vote) == joined}

    def count_fields(self, leader: str, answers: Sequence[str]) -> dict[str, int] | None:
        """Return for each field how many of `answers` have the leader's value, or None if answers have no fields."""
        return None
