"""Choosing a curve's inputs, by how well they predict held-out groups."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from saucepan.certify import platt
from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.rounds import ScoreColumns
from saucepan.core.calibration import MAX_INPUTS
from saucepan.core.scores import SCORE_INPUTS

# A round has a curve of its own with this many groups, this many of them right and as many wrong.
ENOUGH_GROUPS = 40
ENOUGH_OF_EACH = 5
# A session that lacks an input is uncalibrated, so an input may be missing in at most this share of the debates.
MOST_MISSING = 0.1
# An input must be present, and not zero, in this many debates.
FEWEST_SIGHTINGS = 10
# The L2 penalty for the many, correlated inputs that agents provide.
STRONG_PENALTY = 10.0


class Candidate(NamedTuple):
    """A set of inputs. It must beat the simpler ones' held-out log loss by `margin` standard errors."""

    names: tuple[str, ...]
    margin: float
    penalty: float = platt.LIGHT_PENALTY


def enough(right: Flags, group: Counts) -> bool:
    return len(set(group)) >= ENOUGH_GROUPS and min(len(set(group[right])), len(set(group[~right]))) >= ENOUGH_OF_EACH


def choose_inputs(scores: ScoreColumns, rows: Flags, right: Flags, group: Counts, fold: Counts) -> Candidate:
    """Return the inputs to fit `rows` with: the best single one, unless more are clearly better."""
    evidence = _usable_evidence(scores, rows)
    if evidence:
        rows = rows & ~np.isnan(scores.inputs(evidence)).any(axis=1)
    right, group, fold = right[rows], group[rows], fold[rows]
    first, *others = _candidates(evidence)
    if not enough(right, group) or len(set(fold)) < 2:
        return first

    def losses(candidate: Candidate) -> Floats:
        probability = platt.held_out(scores.inputs(candidate.names)[rows], right, fold, candidate.penalty)
        loss = -np.log(np.maximum(np.where(right, probability, 1 - probability), 1e-12))
        return np.bincount(group, loss)[np.unique(group)].astype(np.float64)

    best, least = first, losses(first)
    for candidate in others:
        gain = least - (loss := losses(candidate))
        if gain.mean() > max(candidate.margin * gain.std(ddof=1) / np.sqrt(len(gain)), 1e-4):
            best, least = candidate, loss
    return best


def _candidates(evidence: list[str]) -> list[Candidate]:
    """Return the sets of inputs to try, the simplest first."""
    of_team = [name for name in evidence if name.startswith(("conviction", "signal:"))]
    candidates = [Candidate((name,), 0.5) for name in ("confidence", "support", *of_team)]
    # These are nearly copies of one another, and seldom gain anything in a small sample.
    candidates += [Candidate(("confidence", "support"), 2.0), Candidate(SCORE_INPUTS, 2.0)]
    if of_team:
        candidates.append(Candidate(("confidence", "support", *of_team), 1.0, STRONG_PENALTY))
    if len(evidence) > len(of_team):
        candidates.append(Candidate(("confidence", "support", *evidence), 1.0, STRONG_PENALTY))
    return candidates


def _usable_evidence(scores: ScoreColumns, rows: Flags) -> list[str]:
    """Return the names of the agents' inputs that nearly every debate has, and has together."""
    sightings = Counter(
        name for row in np.flatnonzero(rows) for name, value in scores.rows[int(row)].evidence.items() if abs(value) > 0
    )
    usable, missing = list[str](), np.zeros(rows.sum(), bool)
    for name, count in sorted(sightings.items(), key=lambda item: (-item[1], item[0]))[: MAX_INPUTS - 2]:
        with_it = missing | np.isnan(scores.input(name)[rows])
        if count >= FEWEST_SIGHTINGS and with_it.mean() <= MOST_MISSING:
            usable, missing = [*usable, name], with_it
    # The votes of a team of one model repeat what `support` says.
    if len({name.partition(":")[2] for name in usable if name.startswith(("with:", "against:"))}) == 1:
        usable = [name for name in usable if not name.startswith(("with:", "against:", "with_nines:"))]
    return sorted(usable)
