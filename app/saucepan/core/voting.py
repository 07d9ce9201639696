"""A round's votes, and the agreement that follows from them."""

from collections.abc import Iterable

from msgspec import Struct

from saucepan.core.filter import Protocol


class Tally(Struct, frozen=True, array_like=True):
    """All that the filter needs of a round. `votes` is keyed by answer, in the order of first voters."""

    votes: dict[str, int]
    listed: int
    team_size: int
    entropy: float

    @property
    def leader(self) -> str | None:
        """The most common answer; under a tie, that of the first agent listed."""
        return max(self.votes, key=self.votes.__getitem__, default=None)

    @property
    def leading_votes(self) -> int:
        return max(self.votes.values(), default=0)

    @property
    def sharing_lead(self) -> int:
        """How many answers have the leading number of votes."""
        return list(self.votes.values()).count(self.leading_votes)

    @property
    def agreement(self) -> float:
        # A round with no answer scores as one vote, as in the authors' released data.
        return max(self.leading_votes, 1) / self.team_size

    def possible_votes(self, protocol: Protocol) -> int:
        """The most votes that one answer could have had. An absent agent abstained, or DyLAN pruned it."""
        if not self.votes:
            return 0
        return self.listed if protocol == "dylan" else self.team_size

    def unanimous(self, protocol: Protocol) -> bool:
        return 0 < self.leading_votes == self.possible_votes(protocol)


def count(answers: Iterable[str | None]) -> dict[str, int]:
    votes: dict[str, int] = {}
    for answer in answers:
        if answer is not None:
            votes[answer] = votes.get(answer, 0) + 1
    return votes
