"""An interval for an error rate that stays valid however often it is read.

It is Robbins's beta-binomial mixture: the rates that explain the labels at least a twentieth as well as a mixture of
all rates does. By Ville's inequality, the true rate ever leaves it with a chance of at most 5%.
"""

import math

LOG_ODDS_LIMIT = math.log(20)
# A mixture around a target has the weight of this many labels. Any choice is valid, and this one is narrowest for
# errors a few points from the target.
PRIOR_LABELS = 30


def error_interval(wrong: int, total: int, target: float | None) -> tuple[float, float]:
    """With no `target` to expect the error near, the mixture is uniform."""
    seen = wrong / total if total else 0.0
    low = _boundary(seen, 0.0, wrong, total, target) if wrong else 0.0
    return low, _boundary(seen, 1.0, wrong, total, target) if wrong < total else 1.0


def exceeds(wrong: int, total: int, target: float) -> bool:
    """Return whether the whole interval lies above the target."""
    return wrong > target * total and _rules_out(target, wrong, total, target)


def _rules_out(rate: float, wrong: int, total: int, target: float | None) -> bool:
    a, b = (1.0, 1.0) if target is None else (PRIOR_LABELS * _inner(target), PRIOR_LABELS * (1 - _inner(target)))
    mixture = _log_beta(a + wrong, b + total - wrong) - _log_beta(a, b)
    return mixture - wrong * math.log(_inner(rate)) - (total - wrong) * math.log1p(-_inner(rate)) > LOG_ODDS_LIMIT


def _inner(rate: float) -> float:
    """A certificate that was written by hand may promise 0 or 1, which have no logarithm."""
    return min(max(rate, 1e-12), 1 - 1e-12)


def _boundary(inside: float, outside: float, wrong: int, total: int, target: float | None) -> float:
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if _rules_out(middle, wrong, total, target) else (middle, outside)
    return outside


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
