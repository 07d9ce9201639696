"""Platt scaling: a logistic regression from scores to the chance of being right."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from saucepan.certify.arrays import Counts, Flags, Floats

# On standardised features this barely shrinks; it keeps nearly equal features from cancelling wildly.
LIGHT_PENALTY = 0.1


def fit(features: Floats, right: Flags, penalty: float = LIGHT_PENALTY) -> tuple[float, Floats]:
    """Return the intercept, and a weight for each column. `penalty` is the strength of the L2 regularisation."""
    # Platt's targets stop short of 0 and 1, so a small sample that is all right never promises certainty.
    hits = int(right.sum())
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (len(right) - hits + 2))
    centre, spread = features.mean(axis=0), features.std(axis=0)
    # A column that barely varies gets no weight, which also keeps the coefficients within a profile's limits.
    spread = np.where(spread > 1e-9 * np.maximum(1, abs(centre)), spread, np.inf)
    standard = (features - centre) / spread
    model = LogisticRegression(C=1 / penalty, solver="newton-cholesky").fit(
        np.vstack([standard, standard]), np.repeat([1, 0], len(right)), np.concatenate([targets, 1 - targets])
    )
    weights: Floats = model.coef_[0] / spread
    return float(model.intercept_[0] - weights @ centre), weights


def held_out(features: Floats, right: Flags, folds: Counts, penalty: float = LIGHT_PENALTY) -> Floats:
    """Return each debate's probability, from a fit on the other folds. It needs two folds or more."""
    probability = np.empty(len(right))
    for fold in np.unique(folds):
        test = folds == fold
        intercept, weights = fit(features[~test], right[~test], penalty)
        probability[test] = expit(intercept + features[test] @ weights)
    return probability
