"""What more labels like those in a study would be expected to certify."""

import numpy as np
from scipy.stats import norm

from saucepan.certify.arrays import Floats
from saucepan.certify.candidates import THRESHOLDS
from saucepan.certify.certifying import Trials
from saucepan.core.digests import FITTING_SHARE
from saucepan.core.promise.records import USEFUL_SHARE

# A forecast covers so many times the present labels.
FORECAST_GROWTH = (2, 4, 8)


def expected_share(seen: Trials, growth: float, target: float, confidence: float) -> float:
    """Return the share of sessions that a gate is expected to accept, if certified on `growth` times the labels."""
    # The widest candidate that passes is chosen, so each share is reached with the best chance of any as wide.
    chance, shares = _chance_to_pass(seen, growth, target, confidence), seen.sessions.accepted / seen.sessions.debates
    widest_first = np.argsort(-shares, kind="stable")
    return float(-np.diff(shares[widest_first], append=0) @ np.maximum.accumulate(chance[widest_first]))


def reachable_error(seen: Trials, growth: float, above: float, confidence: float) -> float | None:
    """Return the lowest target past `above` at which `growth` times the labels would probably give a useful gate."""
    useful = seen.sessions.accepted >= USEFUL_SHARE * seen.sessions.debates
    looser = (target for target in THRESHOLDS if target > above)
    return next((each for each in looser if any(_chance_to_pass(seen, growth, each, confidence)[useful] > 0.5)), None)


def _chance_to_pass(seen: Trials, growth: float, target: float, confidence: float) -> Floats:
    """Return each candidate's chance of passing its test on `growth` times the labels.

    A candidate passes if its error on the larger sample is below a critical rate. That error is taken as normal around
    the one seen, and the labels still to come give its spread. Averaging over it keeps the forecast steady.
    """
    # Half an error is added, because the best of many small samples is too optimistic.
    error = np.max([(trial.wrong + 0.5) / (trial.accepted + 1) for trial in seen], axis=0)
    count = np.maximum(seen.groups.accepted, 1)
    tested = growth * count * (1 - FITTING_SHARE)
    critical = target - norm.ppf(confidence) * np.sqrt(target * (1 - target) / tested) - 0.5 / tested
    spread = np.sqrt(error * (1 - error) * (1 - 1 / growth) / count)
    return np.where(critical > 0, norm.cdf((critical - error) / spread), 0)
