"""The baseline MATU (arXiv 2604.08708): how badly low-rank tensors reconstruct the agents' embedded turns.

The original has one matrix for each of ten runs. One matrix for each agent is our reading for a single debate.
"""

import functools
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from tensorly.decomposition import parafac2
from tensorly.parafac2_tensor import parafac2_to_slices

from saucepan.certify.arrays import Floats
from saucepan.certify.debates import Debate

MAX_RANK = 50
ITERATIONS = 25
TOLERANCE = 1e-6
SEED = 0


def matu(debate: Debate, embed: Callable[[str], Floats]) -> float | None:
    """Return minus the uncertainty, so that higher is surer, or None unless two agents have text."""
    if len(debate.turns) < 2:
        return None
    embed = functools.cache(embed)
    return -uncertainty([np.array([embed(text) for text in turns]) for turns in debate.turns])


def uncertainty(matrices: Sequence[Floats]) -> float:
    """Return the sum over ranks of the relative reconstruction error. Each matrix is one agent's turns × dimensions."""
    slices = [matrix / np.linalg.norm(matrix) for matrix in matrices]
    # Above the number of turns in all, a fit is exact. Those ranks would add only noise, and most of the time.
    highest = min(MAX_RANK, sum(map(len, slices)))
    return sum(relative_error(slices, rank) for rank in range(1, highest + 1))


def relative_error(slices: list[Floats], rank: int) -> float:
    """Return the error of one fit. A fit that fails counts 1."""
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = parafac2_to_slices(parafac2(slices, rank, ITERATIONS, tol=TOLERANCE, random_state=SEED))
    except (ValueError, np.linalg.LinAlgError):
        return 1.0
    error = np.linalg.norm(np.vstack(slices) - np.vstack(fitted)) / np.linalg.norm(np.vstack(slices))
    return float(error) if np.isfinite(error) else 1.0
