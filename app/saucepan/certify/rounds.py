"""Many debates' rounds as arrays, to replay the core's policy at a hundred thresholds at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate
from saucepan.core.calibration import Curve
from saucepan.core.gate import failures, meets
from saucepan.core.policy import ACTIONS, Stage, conditions, debate_stage
from saucepan.core.scores import LeaderScores
from saucepan.core.settings import Settings
from saucepan.verdict import Reason

_NO_MINIMUMS = Settings(min_support=None)


class ScoreColumns:
    """Many `LeaderScores`, as an array for each of their values."""

    def __init__(self, leader_scores: Sequence[LeaderScores]) -> None:
        self.rows = leader_scores
        self.round: Counts = np.array([each.round for each in leader_scores], np.intp)
        self.answered: Flags = np.array([each.votes > 0 for each in leader_scores], bool)
        # The gate's checks pass, apart from the minimum that is being varied.
        self.eligible: Flags = np.array([not failures(each, None, _NO_MINIMUMS) for each in leader_scores], bool)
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
        right = [debate.right_at(number + 1) for debate in debates for number in range(len(debate.leader_scores))]
        self.known: Flags = np.array([each is not None for each in right], bool)
        self.right: Flags = np.array(right, bool)
        self._stage = Stage[Flags](*np.array([stage for debate in debates for stage in _stages(debate)], bool).T)

    def replay_calibrated(self, curves: Sequence[Curve], thresholds: Sequence[float]) -> list[Decisions]:
        """Return the decisions at each `min_probability`."""
        return self.replay(self.now.probability(curves), self.later.probability(curves), thresholds)

    def replay(self, now: Floats, later: Floats, thresholds: Sequence[float]) -> list[Decisions]:
        """Return the decisions at each threshold on a score, given for `self.now` and for `self.later`."""
        reach = np.full(len(now), -np.inf)
        np.fmax.at(reach, self._later_of, np.where(self.later.eligible, later, -np.inf))
        reach[np.isnan(now)] = -np.inf
        rows, last, decisions = np.arange(len(now)), self.last[self.debate], []
        for threshold in thresholds:
            passed = self.now.eligible & meets(now, threshold)
            reasons = conditions(self._stage, passed=passed, out_of_reach=~meets(reach, threshold))
            ends, stops = _actions(reasons)
            row = np.minimum.reduceat(np.where(ends, rows, last), self._first)
            decisions.append(Decisions(self.now.round[row], stops[row], self.right[row]))
        return decisions


def _actions(reasons: dict[Reason, Flags]) -> tuple[Flags, Flags]:
    """Return for each row whether the first reason that holds ends the debate, and whether it accepts the answer."""
    ends = stops = np.zeros_like(reasons["gate_passed"])
    for reason, holds in reversed(reasons.items()):
        ends = ends & ~holds if ACTIONS[reason] == "continue" else ends | holds
        stops = stops | holds if ACTIONS[reason] == "stop" else stops & ~holds
    return ends, stops


def _stages(debate: Debate) -> list[Stage[bool]]:
    rounds = debate.voted.rounds
    tallies = [round.tally for round in rounds]
    return [debate_stage(tallies[:n], debate.settings, final=round.final) for n, round in enumerate(rounds, 1)]
