"""The candidates that certifying chooses among, and those of a debate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from saucepan.certify.arrays import Floats
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fit_curves
from saucepan.certify.rounds import Decisions, Rounds, at_thresholds, rounded_down
from saucepan.core.calibration import Curve
from saucepan.core.plans import Bounds, Plan

THRESHOLDS = tuple(hundredths / 100 for hundredths in range(1, 100))
# Giving up early may lose this share of the fitting part's debates, and at most this share of the accepted ones.
MOST_LOST = 0.015
MOST_LOST_OF_ACCEPTED = 0.05


class Goal(NamedTuple):
    """What a candidate must pass: a test at `confidence`, on `questions`, that its error is at most `target`."""

    target: float
    confidence: float
    questions: int


class Candidates(NamedTuple):
    """Policies that were made from the fitting part alone. They share a `model`, and differ in their bounds on it."""

    model: Plan | tuple[Curve, ...]
    replayer: Callable[[Sequence[Debate], Sequence[Sequence[Bounds]]], list[Decisions]]
    # Each candidate's bounds, round by round. The last `accept` is its `min_probability`.
    bounds: list[tuple[Bounds, ...]]
    # The candidate to test first, if the later ones are to follow in turn.
    first: int | None = None

    def replay(self, debates: Sequence[Debate]) -> list[Decisions]:
        """Return what each candidate decides in debates that ran in full."""
        return self.replayer(debates, self.bounds)

    def order(self, p_values: Floats) -> Sequence[int]:
        """Return the order of testing. Without `first`, it is by p-value, with later candidates first among equals."""
        if self.first is None:
            return sorted(range(len(p_values)), key=lambda each: (p_values[each], -each))
        return range(self.first, len(self.bounds))


def fit_thresholds(debates: Sequence[Debate]) -> Candidates:
    """Return a debate's candidates: one set of curves, at each `min_probability` of THRESHOLDS."""
    rounds = Rounds(debates)
    curves = fit_curves(debates, rounds)
    probability = rounds.now.probability(curves)
    patient = zip(THRESHOLDS, rounds.replay_calibrated(curves, at_thresholds(THRESHOLDS)), strict=True)
    bounds = [_bounds(rounds, probability, decisions, threshold) for threshold, decisions in patient]
    return Candidates(curves, lambda others, bounds: Rounds(others).replay_calibrated(curves, bounds), bounds)


def _bounds(rounds: Rounds, probability: Floats, patient: Decisions, threshold: float) -> tuple[Bounds, ...]:
    """Return the highest bounds for giving up that lose few of the debates that `patient`, without any, accepts."""
    early_rounds = range(1, int(rounds.round.max()))
    may_lose = min(MOST_LOST * len(patient.accepted), MOST_LOST_OF_ACCEPTED * patient.accepted.sum())
    accepted_later = (patient.accepted * patient.round)[rounds.debate] > rounds.round
    bounds = []
    for number in early_rounds:
        lowest_first = np.sort(probability[accepted_later & (rounds.round == number)])
        kept = lowest_first[int(may_lose / len(early_rounds)) :]
        bounds.append(Bounds(threshold, rounded_down(np.nanmin(kept, initial=threshold))))
    return (*bounds, Bounds(threshold, 0.0))
