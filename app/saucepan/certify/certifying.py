"""The certified gate: Learn-then-Test (Angelopoulos et al., arXiv 2110.01052) on the whole stopping policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fit_curves, fitted_on
from saucepan.certify.rounds import Decisions, Rounds
from saucepan.core.calibration import Calibration, Certificate, Curve
from saucepan.core.digests import hash_fraction, is_for_fitting
from saucepan.errors import Invalid

CANDIDATES = tuple(hundredths / 100 for hundredths in range(1, 100))


class Thresholds(NamedTuple):
    """The candidate gates: curves from the fitting part, at each `min_probability` of CANDIDATES."""

    curves: tuple[Curve, ...]

    @classmethod
    def fit(cls, debates: Sequence[Debate]) -> "Thresholds":
        return cls(fit_curves(debates, Rounds(debates)))

    def replay(self, debates: Sequence[Debate]) -> list[Decisions]:
        return Rounds(debates).replay_calibrated(self.curves, CANDIDATES)


class Trial(NamedTuple):
    """How many of some debates each candidate accepts, and how many of those are not known to be right."""

    debates: int
    accepted: Counts
    wrong: Counts

    def p_values(self, target: float) -> Floats:
        """Return the chance of so few wrong answers if the true error were at the target."""
        return np.asarray(binom.cdf(self.wrong, self.accepted, target), np.float64)


class Trials(NamedTuple):
    """The two trials that a candidate must pass.

    `groups` has one debate of each group, because repeats of a question are not independent. `sessions` has the repeats
    too, because a popular question that is always wrong counts each time that it is accepted.
    """

    groups: Trial
    sessions: Trial

    def p_values(self, target: float) -> Floats:
        return np.maximum(self.groups.p_values(target), self.sessions.p_values(target))


@dataclass(frozen=True)
class Study:
    """Candidates from the fitting part of a sample, and their trials on that part, on the rest, and on the whole."""

    # The debates that ran every round.
    finished: list[Debate]
    candidates: Thresholds
    fitting: Trials
    testing: Trials
    whole: Trials
    # The debates of `testing.sessions` that ran every round.
    tested: list[Debate]
    rounds_saved: Floats

    @classmethod
    def of(cls, sample: Sequence[Debate]) -> "Study | None":
        """Return None if there are too few labels to fit on.

        This is the one rule for missing labels. An accepted answer is wrong unless a person or a rule labelled it
        right. Any gate might have accepted a debate that was cut short, so that counts as accepted and wrong.
        """
        debates = [debate.without_model_outcome() for debate in sample]
        ran = np.array([not debate.cut_short for debate in debates], bool)
        for_fitting = np.array([is_for_fitting(debate.group) for debate in debates], bool)
        if not (ran & for_fitting).any() or not (ran & ~for_fitting).any():
            return None
        try:
            candidates = Thresholds.fit(_chosen(debates, ran & for_fitting))
        except Invalid:
            return None

        finished = _chosen(debates, ran)
        replays = candidates.replay(finished)
        accepted, wrong = np.ones((2, len(replays), len(debates)), bool)
        accepted[:, ran] = [each.accepted for each in replays]
        wrong[:, ran] = [each.accepted & ~each.right for each in replays]
        rounds_saved = 1 - np.array([each.round.sum() for each in replays]) / sum(len(d.agreement) for d in finished)

        def trial(rows: Flags) -> Trial:
            return Trial(int(rows.sum()), accepted[:, rows].sum(axis=1), wrong[:, rows].sum(axis=1))

        first = one_of_each_group(debates)
        # A popular question may fall in the fitting part, so the repeats from there are tested as well.
        tested = ~for_fitting | ~first
        return cls(
            finished,
            candidates,
            fitting=Trials(trial(for_fitting & first), trial(for_fitting)),
            testing=Trials(trial(~for_fitting & first), trial(tested)),
            whole=Trials(trial(first), trial(np.ones_like(first))),
            tested=_chosen(debates, ran & tested),
            rounds_saved=rounds_saved,
        )

    def certified(self, target: float, confidence: float) -> int | None:
        """Return the candidate that accepts most among those that pass, and the strictest of equals."""
        passed = passing(self.fitting.p_values(target), self.testing.p_values(target), confidence)
        return max(passed, key=lambda each: (self.testing.sessions.accepted[each], each), default=None)

    def calibration(self, candidate: int, target: float, confidence: float) -> Calibration:
        """Return a candidate that passed, with its certificate."""
        trial, settings, curves = self.testing.groups, self.finished[0].settings, self.candidates.curves
        certificate = Certificate(
            target_error=target,
            confidence=confidence,
            min_probability=CANDIDATES[candidate],
            min_rounds=settings.min_rounds,
            max_rounds=settings.max_rounds,
            debates=trial.debates,
            accepted=int(trial.accepted[candidate]),
            wrong=int(trial.wrong[candidate]),
        )
        return Calibration(curves, fitted_on(self.finished, len(curves)), certificate)

    def spare_errors(self, candidate: int, target: float, confidence: float) -> int:
        """Return how many more of the tested answers could be wrong before the candidate fails a trial."""
        counts = [(trial.accepted[candidate], trial.wrong[candidate]) for trial in self.testing]
        return min(int((binom.cdf(np.arange(w + 1, n + 1), n, target) <= 1 - confidence).sum()) for n, w in counts)


def passing(fitting: Floats, testing: Floats, confidence: float) -> list[int]:
    """Test candidates in the order of their p-values on the fitting part, and stop at the first failure."""
    passed = []
    for candidate in sorted(range(len(fitting)), key=lambda each: (fitting[each], -each)):
        if testing[candidate] > 1 - confidence:
            break
        passed.append(candidate)
    return passed


def one_of_each_group(debates: Sequence[Debate]) -> Flags:
    """Mark one debate of each group. A hash chooses it, so the choice depends on neither labels nor order."""
    by_hash = sorted(range(len(debates)), key=lambda row: hash_fraction("pick", debates[row].id))
    marked = np.zeros(len(debates), bool)
    marked[list({debates[row].group: row for row in by_hash}.values())] = True
    return marked


def _chosen(debates: Sequence[Debate], rows: Flags) -> list[Debate]:
    return [debates[row] for row in np.flatnonzero(rows).tolist()]
