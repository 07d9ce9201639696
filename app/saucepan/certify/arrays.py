"""The types of arrays, and the folds for cross-validation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from saucepan.core.digests import hash_fraction

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Counts = NDArray[np.intp]

FOLDS = 5


def folds(groups: Sequence[str]) -> Counts:
    """Return each debate's fold. Groups are assigned in turn, in the order of their hashes, so folds are even."""
    dealt = sorted(set(groups), key=lambda group: hash_fraction("fold", group))
    fold_of = {group: place % FOLDS for place, group in enumerate(dealt)}
    return np.array([fold_of[group] for group in groups], np.intp)
