"""Many debates' rounds as arrays, to replay the core's policy for a hundred candidates at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate, cost_of
from saucepan.core.calibration import Curve
from saucepan.core.gate import TOLERANCE, failures, falls_short, meets
from saucepan.core.plans import Bounds
from saucepan.core.policy import ACTIONS, Stage, conditions, debate_stage
from saucepan.core.scores import LeaderScores
from saucepan.core.settings import Settings
from saucepan.verdict import Reason

DIGITS = 4
_NO_MINIMUMS = Settings(min_support=None)


class ScoreColumns:
    """Many `LeaderScores`, as an array for each of their values."""

    def __init__(self, leader_scores: Sequence[LeaderScores], *, certified: bool = True) -> None:
        self.rows = leader_scores
        self.round: Counts = np.array([each.round for each in leader_scores], np.intp)
        self.answered: Flags = np.array([each.votes > 0 for each in leader_scores], bool)
        # The gate's checks pass, apart from the minimum that is being varied.
        self.eligible: Flags = np.array(
            [not failures(each, None, _NO_MINIMUMS, certified=certified) for each in leader_scores], bool
        )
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


class Rows:
    """A row for each round of each debate, in order. `lengths` has each debate's number of rounds.

    `right` says whether the round's leader is right, and `calls` and `cost` what the round itself took.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        stage: Stage[Flags],
        right: Sequence[bool | None],
        calls: Sequence[int],
        cost: Sequence[float | None],
    ) -> None:
        self.debate: Counts = np.repeat(np.arange(len(lengths)), lengths)
        self.last: Counts = np.cumsum(lengths) - 1
        self.first: Counts = self.last - lengths + 1
        self.round: Counts = np.arange(len(self.debate)) - self.first[self.debate] + 1
        self.known: Flags = np.array([each is not None for each in right], bool)
        self.right: Flags = np.array(right, bool)
        self.calls, self.cost = np.array(calls, np.float64), np.array(cost, np.float64)
        self._stage = stage

    def decide(
        self, score: Floats, bounds: Sequence[Bounds], eligible: Flags | bool = True, reach: Floats | float = np.inf
    ) -> "Decisions":
        """Return what the policy decides if each round has its `bounds` on `score`. Later rounds have the last ones.

        `eligible` says where the gate's other checks pass, and `reach` is the best score that later rounds could have.
        """
        place = np.minimum(self.round, len(bounds)) - 1
        accept = np.array([each.accept for each in bounds], np.float64)[place]
        give_up = np.array([each.give_up for each in bounds])[place]
        reasons = conditions(
            self._stage,
            passed=eligible & meets(score, accept),
            out_of_reach=np.logical_not(meets(reach, accept)),
            unlikely=falls_short(score, give_up),
        )
        ends, stops = _actions(reasons)
        row = np.minimum.reduceat(np.where(ends, np.arange(len(ends)), self.last[self.debate]), self.first)
        return Decisions(self, row, stops[row])


class Decisions(NamedTuple):
    """For each debate, the row of its decision and whether that accepts."""

    rows: Rows
    row: Counts
    accepted: Flags

    @property
    def round(self) -> Counts:
        return self.rows.round[self.row]

    @property
    def right(self) -> Flags:
        """Whether the answer is known to be right."""
        return self.rows.right[self.row]

    def total(self, per_row: Floats) -> float:
        """Return the sum of `rows.calls` or `rows.cost` up to each decision. An unknown cost makes it NaN."""
        return float(per_row[np.arange(len(per_row)) <= self.row[self.rows.debate]].sum())


class Rounds(Rows):
    """The rows of debates, with the leader's scores in each round and in the best rounds that could follow it.

    `certified` says whether the gates that are replayed would have a certificate, and so could accept a guess.
    """

    def __init__(self, debates: Sequence[Debate], *, certified: bool = True) -> None:
        rounds = [round for debate in debates for round in debate.voted.rounds]
        super().__init__(
            [len(debate.voted.rounds) for debate in debates],
            Stage[Flags](*np.array([stage for debate in debates for stage in _stages(debate)], bool).T),
            [debate.is_right(round.tally.leader) for debate in debates for round in debate.voted.rounds],
            [len(round.agents) for round in rounds],
            [cost_of(round.agents) for round in rounds],
        )
        pairs = [pair for debate in debates for pair in debate.leader_scores]
        self.now = ScoreColumns([scores for scores, _ in pairs], certified=certified)
        self.later = ScoreColumns([best for _, best_case in pairs for best in best_case])
        self._later_of = np.repeat(np.arange(len(pairs)), [len(best_case) for _, best_case in pairs])

    def replay_calibrated(self, curves: Sequence[Curve], candidates: Sequence[Sequence[Bounds]]) -> list[Decisions]:
        """Return the decisions under each candidate's bounds on the probability."""
        return self.replay(self.now.probability(curves), self.later.probability(curves), candidates)

    def replay(self, now: Floats, later: Floats, candidates: Sequence[Sequence[Bounds]]) -> list[Decisions]:
        """Return the decisions under each candidate's bounds on a score, given for `self.now` and for `self.later`."""
        reach = np.full(len(now), -np.inf)
        np.fmax.at(reach, self._later_of, np.where(self.later.eligible, later, -np.inf))
        reach[np.isnan(now)] = -np.inf
        return [self.decide(now, bounds, self.now.eligible, reach) for bounds in candidates]


def at_thresholds(thresholds: Sequence[float]) -> list[tuple[Bounds, ...]]:
    """Return candidates that accept from these thresholds in every round, and never give up early."""
    return [(Bounds(threshold, 0.0),) for threshold in thresholds]


def rounded_down(probability: float) -> float:
    """Return a bound that the probability still meets, and that is short to write."""
    return math.floor((probability + TOLERANCE / 2) * 10.0**DIGITS) / 10.0**DIGITS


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
