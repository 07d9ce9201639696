"""How well a score ranks right debates above wrong ones, with a paired bootstrap by group."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from saucepan.core.session import share

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Counts = NDArray[np.intp]

RESAMPLES = 1000
FOLDS = 5
BINS = 10
# Resamples are weighed a few at a time, so that the arrays stay in the processor's cache.
CELLS_AT_ONCE = 100_000


class Ranking:
    """Debates in order of a score, surest first. `weights` has a row a resample: how often each was drawn."""

    def __init__(self, scores: Floats, right: Flags) -> None:
        # Scores are heavily tied, and noise in their last bits would break the ties at random.
        rounded = np.round(scores, 12)
        self.order = np.argsort(-rounded, kind="stable")
        self._right = right[self.order].astype(np.intp)
        ranked = rounded[self.order]
        self.tie_ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        self._harmonic = np.zeros(1)

    def areas(self, weights: Counts | None = None) -> tuple[Floats, Floats]:
        """AUROC, which is NaN without both right and wrong debates, and AUARC."""
        drawn = np.ones((1, len(self.order)), np.intp) if weights is None else weights.take(self.order, axis=1)
        seen, hits = drawn.cumsum(axis=1), (drawn * self._right).cumsum(axis=1)

        tied_hits = hits[:, self.tie_ends]
        tied_misses = seen[:, self.tie_ends] - tied_hits
        beaten_by = tied_hits - np.diff(tied_hits, prepend=0) / 2
        pairs = hits[:, -1] * tied_misses[:, -1]
        auroc = (np.diff(tied_misses, prepend=0) * beaten_by).sum(axis=1) / np.where(pairs, pairs, np.nan)

        # Over a debate's copies the accuracy at k is y + (hits − y × seen) / k, which sums to harmonic numbers.
        if (most := int(seen[:, -1].max())) >= len(self._harmonic):
            self._harmonic = np.append(0, np.cumsum(1 / np.arange(1, 2 * most + 1)))
        spans = np.diff(self._harmonic.take(seen), prepend=0)
        auarc = (hits[:, -1] + np.einsum("ij,ij->i", hits - self._right * seen, spans)) / seen[:, -1]
        return auroc, auarc


def auroc(scores: Floats, right: Flags) -> float | None:
    return finite(Ranking(scores, right).areas()[0][0]) if len(scores) else None


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def resamples(groups: Sequence[str]) -> Iterator[Counts]:
    """Seeded draws of whole groups with replacement, as weights on the debates, in batches."""
    names, group_of = np.unique(np.array(groups), return_inverse=True)
    random, batch = np.random.default_rng(0), max(CELLS_AT_ONCE // len(groups), 1)
    for start in range(0, RESAMPLES, batch):
        draws = random.integers(len(names), size=(min(batch, RESAMPLES - start), len(names)))
        yield np.array([np.bincount(row, minlength=len(names)) for row in draws]).take(group_of, axis=1)


def interval(values: Floats) -> tuple[float, float] | None:
    """The middle 95% of the resamples in which the figure is defined."""
    defined = values[np.isfinite(values)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def folds(groups: Sequence[str]) -> Counts:
    """Each debate's fold. Groups are dealt out in the order of their hashes, so folds are even."""
    dealt = sorted(set(groups), key=lambda group: share("fold", group))
    fold_of = {group: place % FOLDS for place, group in enumerate(dealt)}
    return np.array([fold_of[group] for group in groups], np.intp)


def reliability(probability: Floats, right: Flags) -> list[tuple[float, float, int]]:
    """For each tenth of the scale that is used: the mean probability, the share right, and the count."""
    bins = np.minimum((probability * BINS).astype(int), BINS - 1)
    members = (bins == each for each in np.unique(bins))
    return [(float(probability[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(probability: Floats, right: Flags) -> float:
    """The expected calibration error: the gap between promise and result, averaged over the bins by count."""
    return sum(abs(said - seen) * count for said, seen, count in reliability(probability, right)) / len(right)
