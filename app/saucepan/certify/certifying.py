"""The certified gate: Learn-then-Test (Angelopoulos et al., arXiv 2110.01052) on the whole stopping policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from saucepan.certify.arrays import Counts, Floats
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fit_curves
from saucepan.certify.rounds import Rounds
from saucepan.core.calibration import Certificate, Curve
from saucepan.core.session import hash_fraction
from saucepan.core.settings import Settings

FITTING_SHARE = 0.3
CANDIDATES = tuple(hundredths / 100 for hundredths in range(1, 100))
# An error rate seen on fewer accepted answers than this is no ground for an estimate.
FEWEST_FOR_ESTIMATE = 20


def is_for_fitting(group: str) -> bool:
    """Return the same for a group in every run, so that `tune` and earlier fits never see the testing part."""
    return hash_fraction("split", group) < FITTING_SHARE


def split(debates: Sequence[Debate]) -> tuple[list[Debate], list[Debate]]:
    """Return the fitting part with all its repeats, and the testing part with one debate for each group."""
    fitting = [debate for debate in debates if is_for_fitting(debate.group)]
    return fitting, one_a_group([debate for debate in debates if not is_for_fitting(debate.group)])


def one_a_group(debates: Sequence[Debate]) -> list[Debate]:
    """Return one debate of each group, because the binomial test needs independent trials."""
    by_hash = sorted(debates, key=lambda debate: hash_fraction("pick", debate.id))
    return list({debate.group: debate for debate in by_hash}.values())


@dataclass(frozen=True)
class Trial:
    """The policy replayed on some debates at each candidate. An answer not known to be right is wrong."""

    debates: int
    accepted: Counts
    wrong: Counts
    rounds_saved: Floats

    @classmethod
    def of(cls, debates: Sequence[Debate], curves: Sequence[Curve]) -> "Trial":
        rounds = Rounds(debates)
        replays = rounds.replay_calibrated(curves, CANDIDATES)
        return cls(
            len(debates),
            np.array([each.accepted.sum() for each in replays]),
            np.array([(each.accepted & ~each.right).sum() for each in replays]),
            np.array([1 - each.round.sum() / len(rounds.debate) for each in replays]),
        )

    def with_unknown(self, count: int) -> "Trial":
        """Add debates of which nothing is known. At worst, every candidate accepts them and they are wrong."""
        return Trial(self.debates + count, self.accepted + count, self.wrong + count, self.rounds_saved)

    def p_values(self, target: float) -> Floats:
        """Return the chance of so few wrong answers if the true error were at the target."""
        return np.asarray(binom.cdf(self.wrong, self.accepted, target), np.float64)


def passing(fitting: Floats, testing: Floats, confidence: float) -> list[int]:
    """Test candidates in the order of their p-values on the fitting part, and stop at the first failure."""
    passed = []
    for candidate in sorted(range(len(fitting)), key=lambda each: (fitting[each], -each)):
        if testing[candidate] > 1 - confidence:
            break
        passed.append(candidate)
    return passed


@dataclass(frozen=True)
class Study:
    """Curves from the fitting part, and their trials on both parts."""

    curves: tuple[Curve, ...]
    fitting: Trial
    testing: Trial

    @classmethod
    def of(cls, fitting: Sequence[Debate], testing: Sequence[Debate]) -> "Study":
        curves = fit_curves(fitting, Rounds(fitting))
        return cls(curves, Trial.of(one_a_group(fitting), curves), Trial.of(testing, curves))

    def certified(self, target: float, confidence: float) -> int | None:
        """Return the candidate that accepts most among those that pass, and the strictest of equals."""
        passed = passing(self.fitting.p_values(target), self.testing.p_values(target), confidence)
        return max(passed, key=lambda each: (self.testing.accepted[each], each), default=None)

    def certificate(self, candidate: int, target: float, confidence: float, settings: Settings) -> Certificate:
        trial, rounds = self.testing, (settings.min_rounds, settings.max_rounds)
        counts = (trial.debates, int(trial.accepted[candidate]), int(trial.wrong[candidate]))
        return Certificate(target, confidence, CANDIDATES[candidate], *rounds, *counts)

    def lowest_target(self, above: float, confidence: float) -> float | None:
        return next(
            (each for each in CANDIDATES if each > above and self.certified(each, confidence) is not None),
            None,
        )

    def lowest_error(self) -> tuple[float, int] | None:
        """Return the lowest error of any candidate, and how many answers that candidate accepted."""
        accepted, wrong = self._pooled()
        seen = [(w / n, int(n)) for n, w in zip(accepted, wrong, strict=True) if n >= FEWEST_FOR_ESTIMATE]
        return min(seen, key=lambda each: (each[0], -each[1]), default=None)

    def questions_needed(self, target: float, confidence: float) -> int | None:
        """Estimate how many labelled questions would certify the target, if the rates seen hold."""
        accepted, wrong = self._pooled()
        questions, needs = self.fitting.debates + self.testing.debates, []
        for seen, errors in zip(accepted, wrong, strict=True):
            # Half an error is added, because the best of many small samples is too optimistic.
            if seen >= FEWEST_FOR_ESTIMATE and (rate := (errors + 0.5) / (seen + 1)) < target:
                sizes = np.unique(np.geomspace(1, 1e7, 400).astype(int))
                enough = sizes[binom.cdf(np.ceil(rate * sizes), sizes, target) <= 1 - confidence]
                needs += [size * questions / seen / (1 - FITTING_SHARE) for size in enough[:1]]
        return max(math.ceil(min(needs)), math.ceil(1.5 * questions)) if needs else None

    def _pooled(self) -> tuple[Counts, Counts]:
        return self.fitting.accepted + self.testing.accepted, self.fitting.wrong + self.testing.wrong


def fewest_accepted(target: float, confidence: float) -> int:
    """Return how many accepted answers certify the target when not one is wrong."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - target))
