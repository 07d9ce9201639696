"""What certifying needs of a family of policies, and the family for debates."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from saucepan.certify.arrays import Floats
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fit_curves, fitted_on
from saucepan.certify.rounds import Decisions, Rounds, at_thresholds, rounded_down
from saucepan.core.calibration import Calibration, Curve
from saucepan.core.plans import Bounds

THRESHOLDS = tuple(hundredths / 100 for hundredths in range(1, 100))
# Giving up early may lose this share of the fitting part's debates, and at most this share of the accepted ones.
MOST_LOST = 0.015
MOST_LOST_OF_ACCEPTED = 0.05


class Goal(NamedTuple):
    """What a candidate must pass: a test at `confidence`, on `questions`, that its error is at most `target`."""

    target: float
    confidence: float
    questions: int


class Candidates(Protocol):
    """Policies that were made from the fitting part alone."""

    @property
    def bounds(self) -> Sequence[tuple[Bounds, ...]]:
        """Each candidate's bounds, round by round. The last `accept` is its `min_probability`."""

    def replay(self, debates: Sequence[Debate]) -> list[Decisions]:
        """Return what each candidate decides in debates that ran in full."""

    def order(self, p_values: Floats) -> Sequence[int]:
        """Return the candidates to test, in order, given their p-values on the fitting part."""


class Thresholds(NamedTuple):
    """A debate's candidates: one set of curves, at each `min_probability` of THRESHOLDS."""

    curves: tuple[Curve, ...]
    bounds: list[tuple[Bounds, ...]]

    @classmethod
    def fit(cls, debates: Sequence[Debate]) -> "Thresholds":
        rounds = Rounds(debates)
        curves = fit_curves(debates, rounds)
        probability = rounds.now.probability(curves)
        patient = rounds.replay_calibrated(curves, at_thresholds(THRESHOLDS))
        pairs = zip(THRESHOLDS, patient, strict=True)
        return cls(curves, [_bounds(rounds, probability, decisions, threshold) for threshold, decisions in pairs])

    def replay(self, debates: Sequence[Debate]) -> list[Decisions]:
        return Rounds(debates).replay_calibrated(self.curves, self.bounds)

    def order(self, p_values: Floats) -> Sequence[int]:
        return by_p_value(p_values)

    def calibration(self, debates: Sequence[Debate], decisions: Decisions) -> Calibration:
        return Calibration(self.curves, fitted_on(debates, len(self.curves)))


def by_p_value(p_values: Floats) -> list[int]:
    """Return the candidates from the lowest p-value, and the later ones first among equals."""
    return sorted(range(len(p_values)), key=lambda each: (p_values[each], -each))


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
