"""Where the leading answer stands after a round, and where it could stand at best later on."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from saucepan.core.filter import State, start, step
from saucepan.core.settings import Settings
from saucepan.core.voting import Tally

# The inputs of a calibration that every session has. Each is the attribute of `LeaderScores` with that name.
SCORE_INPUTS = ("confidence", "support", "switches", "entropy")


class LeaderScores(Struct, frozen=True):
    """Three runs of the filter: on agreement, on the leader's votes, and on the most it could have had."""

    state: State
    backing: State
    ceiling: State
    votes: int
    sharing_lead: int
    switches: int
    entropy_sum: float
    # What `leader_evidence` returns. It is filled in only where a calibration may need it.
    evidence: dict[str, float] = {}
    # Every vote for the leader is a guess. It is false in a best case, since a later reply may be plain.
    guessed: bool = False

    @property
    def round(self) -> int:
        return self.state.rounds

    @property
    def confidence(self) -> float:
        return self.state.confidence

    @property
    def support(self) -> float:
        return min(self.backing.mu_sum / self.ceiling.mu_sum, 1.0) if self.votes else 0.0

    @property
    def entropy(self) -> float:
        """The mean of the rounds' entropies."""
        return self.entropy_sum / self.round

    def input(self, name: str) -> float:
        """Return an input of a calibration, or NaN if the session lacks it. A vote that was not cast is 0."""
        if name in SCORE_INPUTS:
            return float(getattr(self, name))
        return self.evidence.get(name, math.nan if name.startswith(("signal:", "conviction")) else 0.0)


def score_leader(tallies: Sequence[Tally], state: State, settings: Settings) -> LeaderScores:
    """The scores after the last of `tallies`, where the filter is at `state`."""
    last, params = tallies[-1], settings.filter
    leaders = [tally.leader for tally in tallies if tally.votes]
    backing = ceiling = start(params)
    if last.votes:
        for tally in tallies:
            size, entropy = tally.team_size, tally.entropy
            backing = step(backing, params, tally.votes.get(leaders[-1] or "", 0) / size, entropy)
            ceiling = step(ceiling, params, tally.possible_votes(settings.protocol) / size, entropy)
    switches = sum(before != after for before, after in pairwise(leaders))
    entropy_sum = sum(tally.entropy for tally in tallies)
    return LeaderScores(state, backing, ceiling, last.leading_votes, last.sharing_lead, switches, entropy_sum)


def best_case(scores: LeaderScores, tally: Tally, settings: Settings) -> Iterator[LeaderScores]:
    """The scores in each remaining round, were each unanimous for the leader at this round's entropy."""
    votes = tally.possible_votes(settings.protocol)
    signals = (settings.filter, votes / tally.team_size, tally.entropy)
    while votes and scores.round < settings.max_rounds:
        scores = LeaderScores(
            step(scores.state, *signals),
            step(scores.backing, *signals),
            step(scores.ceiling, *signals),
            votes,
            1,
            scores.switches,
            scores.entropy_sum + tally.entropy,
            scores.evidence,
        )
        yield scores
