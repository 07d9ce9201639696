"""How well a score ranks right debates above wrong ones, with a paired bootstrap by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saucepan.certify.arrays import Flags, Floats

Weights = NDArray[np.uint8]

RESAMPLES = 1000
BINS = 10


class Ranking:
    """Debates in order of a score, surest first."""

    def __init__(self, scores: Floats, right: Flags) -> None:
        # Scores are heavily tied, and noise in their last bits would break the ties at random.
        rounded = np.round(scores, 12)
        self.order = np.argsort(-rounded, kind="stable")
        ranked, labels = rounded[self.order], right[self.order]
        ends_tie = np.append(ranked[1:] != ranked[:-1], True)
        self.tie_ends = np.flatnonzero(ends_tie)
        # Neighbours with one score and one label are interchangeable, so each such run is counted at once.
        self._run_ends = np.flatnonzero(ends_tie | np.append(labels[1:] != labels[:-1], True))
        self._run_right = labels[self._run_ends].astype(np.intp)
        self._tie_runs = np.flatnonzero(ends_tie[self._run_ends])
        self._harmonic = np.zeros(1)

    def areas(self, weights: Weights | None = None) -> tuple[float, float]:
        """Return AUROC, which is NaN without both right and wrong debates, and AUARC."""
        seen = self._run_ends + 1 if weights is None else weights[self.order].cumsum(dtype=np.intp)[self._run_ends]
        hits = (_steps(seen) * self._run_right).cumsum()

        tied_hits = hits[self._tie_runs]
        tied_misses = seen[self._tie_runs] - tied_hits
        pairs = hits[-1] * tied_misses[-1]
        auroc = (_steps(tied_misses) * (tied_hits - _steps(tied_hits) / 2)).sum() / pairs if pairs else np.nan

        # Within a run the accuracy at k is y + (hits − y × seen) / k, which sums to harmonic numbers.
        if seen[-1] >= len(self._harmonic):
            self._harmonic = np.append(0, np.cumsum(1 / np.arange(1, 2 * seen[-1] + 1)))
        rest = ((hits - self._run_right * seen) * _steps(self._harmonic[seen])).sum()
        return float(auroc), float((hits[-1] + rest) / seen[-1])


def _steps(totals: NDArray[Any]) -> NDArray[Any]:
    """Return the differences of a running total. `np.diff(…, prepend=0)` takes several times as long."""
    steps = totals.copy()
    steps[1:] -= totals[:-1]
    return steps


def auroc(scores: Floats, right: Flags) -> float | None:
    return finite(Ranking(scores, right).areas()[0]) if len(scores) else None


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def resamples(groups: Sequence[str]) -> list[Weights]:
    """Return seeded bootstrap resamples of whole groups. Each has the number of times that every debate was drawn."""
    names, group_of = np.unique(np.array(groups), return_inverse=True)
    random, count = np.random.default_rng(0), len(names)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    return [draw.astype(np.uint8)[group_of] for draw in draws]


def interval(values: Floats) -> tuple[float, float] | None:
    """Return the middle 95% of the resamples in which the figure is defined."""
    defined = values[np.isfinite(values)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def reliability(probability: Floats, right: Flags) -> list[tuple[float, float, int]]:
    """Return the mean probability, the share right and the count for each bin that has debates."""
    bins = np.minimum((probability * BINS).astype(int), BINS - 1)
    members = (bins == each for each in np.unique(bins))
    return [(float(probability[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(probability: Floats, right: Flags) -> float:
    """Return the expected calibration error: the gap between probability and accuracy, averaged over the bins."""
    return sum(abs(said - seen) * count for said, seen, count in reliability(probability, right)) / len(right)
