"""Many debates' rounds as arrays, to replay the policy at a hundred thresholds at once.

This is `core.policy.advise` for a gate of one minimum. A test holds the two to the same decisions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate
from saucepan.core.calibration import Curve
from saucepan.core.gate import MIN_VOTES, TOLERANCE
from saucepan.core.policy import settled
from saucepan.core.scores import LeaderScores


class ScoreColumns:
    """Many `LeaderScores`, as an array for each of their values."""

    def __init__(self, leader_scores: Sequence[LeaderScores]) -> None:
        self.rows = leader_scores
        self.round: Counts = np.array([each.round for each in leader_scores], np.intp)
        self.answered: Flags = np.array([each.votes > 0 for each in leader_scores], bool)
        self.eligible: Flags = np.array([e.votes >= MIN_VOTES and e.sharing_lead == 1 for e in leader_scores], bool)
        self._inputs: dict[str, Floats] = {}

    def input(self, name: str) -> Floats:
        """Return an input of a calibration, with NaN where it is missing."""
        if name not in self._inputs:
            self._inputs[name] = np.array([each.input(name) for each in self.rows], np.float64)
        return self._inputs[name]

    def inputs(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.input(name) for name in names])

    def probability(self, curves: Sequence[Curve]) -> Floats:
        """Return NaN, which meets no minimum, past the rounds that were fitted and where an input is missing."""
        probability = np.full(len(self.round), np.nan)
        for number, curve in enumerate(curves, 1):
            rows = self.round == number
            log_odds = curve.intercept + sum(weight * self.input(name)[rows] for name, weight in curve.weights.items())
            probability[rows] = np.where(self.answered[rows], expit(log_odds), 0.0)
        return probability


class Decisions(NamedTuple):
    """For each debate: the round of its decision, whether that accepts, and whether the answer is known right."""

    round: Counts
    accepted: Flags
    right: Flags


class Rounds:
    """A row for each round of each debate, in order."""

    def __init__(self, debates: Sequence[Debate]) -> None:
        pairs = [pair for debate in debates for pair in debate.leader_scores]
        self.now = ScoreColumns([scores for scores, _ in pairs])
        self.later = ScoreColumns([best for _, best_case in pairs for best in best_case])
        self._later_of = np.repeat(np.arange(len(pairs)), [len(best_case) for _, best_case in pairs])
        lengths = [len(debate.leader_scores) for debate in debates]
        self.debate: Counts = np.repeat(np.arange(len(debates)), lengths)
        self.last: Counts = np.cumsum(lengths) - 1
        self._first = self.last - lengths + 1
        flags = np.array([row for debate in debates for row in _flags(debate)], bool)
        self.known, self.right, self._may_end, self._must_end, self._settled = flags.T

    def replay_calibrated(self, curves: Sequence[Curve], thresholds: Sequence[float]) -> list[Decisions]:
        """Return the decisions at each `min_probability`."""
        return self.replay(self.now.probability(curves), self.later.probability(curves), thresholds)

    def replay(self, now: Floats, later: Floats, thresholds: Sequence[float]) -> list[Decisions]:
        """Return the decisions at each threshold on a score, given for `self.now` and for `self.later`."""
        reach = np.full(len(now), -np.inf)
        np.fmax.at(reach, self._later_of, np.where(self.later.eligible, later, -np.inf))
        reach[np.isnan(now)] = -np.inf
        rows, decisions = np.arange(len(now)), []
        for threshold in thresholds:
            passes = self._may_end & self.now.eligible & (now >= threshold - TOLERANCE)
            hopeless = self._may_end & self._settled & (reach < threshold - TOLERANCE)
            ends = np.where(passes | hopeless | self._must_end, rows, self.last[self.debate])
            row = np.minimum.reduceat(ends, self._first)
            decisions.append(Decisions(self.now.round[row], passes[row], self.right[row]))
        return decisions


def _flags(debate: Debate) -> list[tuple[bool, ...]]:
    session, settings, rows = debate.voted, debate.settings, list[tuple[bool, ...]]()
    tallies = [round.tally for round in session.rounds]
    for number, round in enumerate(session.rounds, 1):
        right, must_end = debate.right_at(number), round.final or number >= settings.max_rounds
        may_end = must_end or number >= settings.min_rounds
        rows.append((right is not None, bool(right), may_end, must_end, settled(tallies[:number], settings)))
    return rows
