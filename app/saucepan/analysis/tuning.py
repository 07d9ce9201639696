"""Searching the filter's parameters on a grid."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict, replace

from saucepan.analysis import metrics
from saucepan.analysis.metrics import Ranking, Weights
from saucepan.certify import arrays
from saucepan.certify.arrays import Flags, Floats
from saucepan.certify.debates import Debate, run_filter
from saucepan.certify.fitting import shared_settings
from saucepan.core.digests import is_for_fitting
from saucepan.core.filter import Filter
from saucepan.core.profiles import Profile
from saucepan.core.settings import FilterOptions
from saucepan.core.wording import counted
from saucepan.errors import Invalid

GRID = [
    Filter(*values)
    for values in itertools.product(
        (0.3, 0.5, 0.7, 0.85, 0.95, 0.99), (0.001, 0.01, 0.1, 1.0), (0.0, 0.5, 1.0), (0.01, 0.25, 1.0, 10.0)
    )
]
# Tuning needs this many right questions, and as many wrong ones.
FEWEST_GROUPS = 10
# A gain must be at least this, and its whole interval above zero.
CLEAR_GAIN = 0.005

Progress = Callable[[Sequence[Any], str], Iterable[Any]]


class Tuned(NamedTuple):
    """The search's result. Both AUROCs, of the filter in use and of the search's pick, are on held-out groups."""

    profile: Profile
    debates: int
    present: Filter
    best: Filter
    present_auroc: float
    searched_auroc: float
    gain_interval: tuple[float, float]
    adopted: bool


def tune(debates: Sequence[Debate], base: Profile, progress: Progress = lambda items, _: items) -> Tuned:
    seen = [debate for debate in debates if debate.right is not None and is_for_fitting(debate.group)]
    if min(len({debate.group for debate in seen if debate.right is right}) for right in (True, False)) < FEWEST_GROUPS:
        raise Invalid(
            f"tuning sees only the 30% of questions that are never certified on, and needs {FEWEST_GROUPS} right and "
            f"{FEWEST_GROUPS} wrong among them; they have {counted(len(seen), 'labelled debate')}, so label more"
        )
    shared = shared_settings(seen, ("protocol", "filter"))
    filters: list[Filter] = [shared["filter"], *GRID]
    right, groups = np.array([debate.right for debate in seen], bool), [debate.group for debate in seen]
    # All debates run as one array. Shorter ones are padded, and read at their own last round.
    agreement = np.array(list(itertools.zip_longest(*(debate.agreement for debate in seen), fillvalue=1.0)))
    entropy = np.array(list(itertools.zip_longest(*(debate.entropy for debate in seen), fillvalue=1.0)))
    last = [len(debate.agreement) - 1 for debate in seen], np.arange(len(seen))
    runs = (run_filter(agreement, entropy, params) for params in progress(filters, "Searching"))
    scores = np.array([np.array([state.confidence for state in states])[last] for states in runs])

    def best_on(rows: Flags) -> int:
        # Among equals the first wins, and that is the filter in use.
        return int(np.argmax([metrics.auroc(each[rows], right[rows]) or 0 for each in scores]))

    folds, rankings = arrays.folds(groups), []
    for fold in progress(list(np.unique(folds)), "Checking"):
        rows = folds == fold
        rankings.append((rows, [Ranking(scores[which][rows], right[rows]) for which in (0, best_on(~rows))]))

    def aurocs(weights: Weights) -> Floats:
        """Return both AUROCs, averaged over folds, since scores from different filters are not comparable."""
        pairs = [[each.areas(weights[rows])[0] for each in pair] for rows, pair in rankings if weights[rows].any()]
        defined = [pair for pair in pairs if np.isfinite(pair[0])]
        return np.mean(defined or [[np.nan, np.nan]], axis=0)  # type: ignore[no-any-return]

    present_auroc, searched_auroc = map(float, aurocs(np.ones(len(seen), np.uint8)))
    drawn = np.array([aurocs(weights) for weights in metrics.resamples(groups)])
    low, high = metrics.interval(drawn[:, 1] - drawn[:, 0]) or (0.0, 0.0)

    best = filters[best_on(np.ones(len(seen), bool))]
    adopted = low > 0 and searched_auroc - present_auroc >= CLEAR_GAIN and best != filters[0]
    chosen = FilterOptions(**asdict(best if adopted else filters[0]))
    profile = replace(base, protocol=shared["protocol"], filter=chosen, name=UNSET, version=UNSET, created_at=UNSET)
    if adopted and base.calibration:
        # Its curves were fitted to the old filter's confidence, so the gate goes back to support.
        support = UNSET if base.min_support is None else base.min_support
        profile = replace(profile, calibration=None, min_probability=UNSET, min_support=support)
    return Tuned(profile, len(seen), filters[0], best, present_auroc, searched_auroc, (low, high), adopted)
