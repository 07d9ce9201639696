"""A round's votes, and the agreement that follows from them."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import force_setattr

from saucepan.core.filter import Protocol


class Tally(Struct, frozen=True, array_like=True):
    """All that the filter needs of a round. `votes` is keyed by answer, in the order of first voters."""

    votes: dict[str, int]
    listed: int
    team_size: int
    entropy: float
    # The round's answer, as it was chosen then. With votes, it is never None.
    leader: str | None = None

    def __post_init__(self) -> None:
        """Default to the most common answer; under a tie, the first. Records of formats 1 and 2 get theirs so."""
        if self.leader is None and self.votes:
            force_setattr(self, "leader", max(self.votes, key=self.votes.__getitem__))

    @property
    def leading_votes(self) -> int:
        """The leader's votes. A weighted leader may have fewer than another answer."""
        return 0 if self.leader is None else self.votes[self.leader]

    @property
    def sharing_lead(self) -> int:
        """How many answers have at least the leader's votes."""
        leading = self.leading_votes
        return sum(votes >= leading for votes in self.votes.values())

    @property
    def agreement(self) -> float:
        # A round with no answer scores as one vote, as in the authors' released data.
        return max(self.votes.values(), default=1) / self.team_size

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
