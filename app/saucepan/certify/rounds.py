"""Many debates' rounds as arrays, to replay the core's policy for a hundred candidates at once."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate
from saucepan.certify.results import Ending, Result
from saucepan.core.calibration import Curve
from saucepan.core.gate import TOLERANCE, failures, falls_short, meets
from saucepan.core.plans import Bounds
from saucepan.core.policy import ACTIONS, Stage, conditions, debate_stage
from saucepan.core.records import Agent
from saucepan.core.scores import LeaderScores
from saucepan.core.settings import Settings
from saucepan.verdict import Reason

DIGITS = 4


class ScoreColumns:
    """Many `LeaderScores`, as an array for each of their values. Each comes with its debate's `_gate`."""

    def __init__(self, gated: Sequence[tuple[LeaderScores, Settings]], *, certified: bool = True) -> None:
        self.rows = leader_scores = [scores for scores, _ in gated]
        self.round: Counts = np.array([each.round for each in leader_scores], np.intp)
        self.answered: Flags = np.array([each.votes > 0 for each in leader_scores], bool)
        # The gate's checks pass, apart from the minimum that is being varied.
        self.eligible: Flags = np.array(
            [not failures(scores, None, gate, certified=certified) for scores, gate in gated], bool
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


class Row(NamedTuple):
    """Where a debate stands after `rounds`, which has the agents of each, and whether its leader is then right."""

    stage: Stage[bool]
    rounds: Sequence[Sequence[Agent]]
    right: bool | None


class Rows:
    """The rows of many debates, in order."""

    def __init__(self, debates: Sequence[Sequence[Row]]) -> None:
        self.all, lengths = [row for rows in debates for row in rows], [len(rows) for rows in debates]
        self.debate: Counts = np.repeat(np.arange(len(lengths)), lengths)
        self.last: Counts = np.cumsum(lengths) - 1
        self.first: Counts = self.last - lengths + 1
        self.round: Counts = np.arange(len(self.debate)) - self.first[self.debate] + 1
        self.known: Flags = np.array([row.right is not None for row in self.all], bool)
        self.right: Flags = np.array([row.right for row in self.all], bool)
        self._stage = Stage[Flags](*np.array([row.stage for row in self.all], bool).T)

    def decide(
        self,
        score: Floats,
        candidates: Sequence[Sequence[Bounds]],
        eligible: Flags | bool = True,
        reach: Floats | float = np.inf,
    ) -> "list[Decisions]":
        """Return what each candidate decides, with its bounds on `score` in each round. Later rounds have the last.

        `eligible` says where the gate's other checks pass, and `reach` is the best score that later rounds could have.
        """
        decisions = []
        for bounds in candidates:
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
            decisions.append(Decisions(self, row, stops[row]))
        return decisions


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

    def result(self, debates: Sequence[Debate]) -> Result:
        rows = zip((self.rows.all[row] for row in self.row), self.accepted, strict=True)
        return Result.of(debates, [Ending(row.rounds, accepted, row.right) for row, accepted in rows])


class Rounds(Rows):
    """The rows of debates, with the leader's scores in each round and in the best rounds that could follow it.

    `certified` says whether the gates that are replayed would have a certificate, and so could accept a guess.
    """

    def __init__(self, debates: Sequence[Debate], *, certified: bool = True) -> None:
        super().__init__([list(_rows(debate)) for debate in debates])
        gates = zip(debates, map(_gate, debates), strict=True)
        rows = [(scores, best_case, gate) for debate, gate in gates for scores, best_case in debate.leader_scores]
        self.now = ScoreColumns([(scores, gate) for scores, _, gate in rows], certified=certified)
        self.later = ScoreColumns([(best, gate) for _, best_case, gate in rows for best in best_case])
        self._later_of = np.repeat(np.arange(len(rows)), [len(best_case) for _, best_case, _ in rows])

    def replay_calibrated(self, curves: Sequence[Curve], candidates: Sequence[Sequence[Bounds]]) -> list[Decisions]:
        """Return the decisions under each candidate's bounds on the probability."""
        return self.replay(self.now.probability(curves), self.later.probability(curves), candidates)

    def replay(self, now: Floats, later: Floats, candidates: Sequence[Sequence[Bounds]]) -> list[Decisions]:
        """Return the decisions under each candidate's bounds on a score, given for `self.now` and for `self.later`."""
        reach = np.full(len(now), -np.inf)
        np.fmax.at(reach, self._later_of, np.where(self.later.eligible, later, -np.inf))
        reach[np.isnan(now)] = -np.inf
        return self.decide(now, candidates, self.now.eligible, reach)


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


def _gate(debate: Debate) -> Settings:
    """Return the debate's settings without the minimums, since a candidate takes their place."""
    return replace(debate.settings, min_support=None, min_confidence=None, min_probability=None, target_error=None)


def _rows(debate: Debate) -> Iterator[Row]:
    tallies = [round.tally for round in debate.voted.rounds]
    for number, round in enumerate(debate.voted.rounds, 1):
        stage = debate_stage(tallies[:number], debate.settings, final=round.final)
        yield Row(stage, debate.rounds[:number], debate.is_right(round.tally.leader))
