"""The certified gate: Learn-then-Test (Angelopoulos et al., arXiv 2110.01052) on the whole stopping policy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.candidates import Candidates, Goal, fit_thresholds
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fitted_on
from saucepan.certify.plans import as_calibration, fit_plan, replay_plan
from saucepan.certify.rounds import Decisions, Rounds
from saucepan.core.calibration import Calibration, Certificate
from saucepan.core.digests import hash_fraction, is_for_fitting
from saucepan.core.plans import Bounds, Plan
from saucepan.errors import Invalid

Fit = Callable[[Sequence[Debate], Goal], Candidates]


def fit_candidates(debates: Sequence[Debate], goal: Goal) -> Candidates:
    return fit_plan(debates, goal) if debates[0].settings.is_panel else fit_thresholds(debates)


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
    candidates: Candidates
    # What each candidate decides in `finished`.
    decisions: list[Decisions]
    fitting: Trials
    testing: Trials
    whole: Trials
    # The debates of `testing.sessions` that ran every round.
    tested: list[Debate]

    @classmethod
    def of(
        cls, sample: Sequence[Debate], target: float, confidence: float, fit: Fit = fit_candidates
    ) -> "Study | None":
        """Return None if there are too few labels to fit on.

        This is the one rule for missing labels. An accepted answer is wrong unless a person or a rule labelled it
        right. Any gate might have accepted a debate that was cut short, so that counts as accepted and wrong.
        """
        debates = [debate.without_model_outcome() for debate in sample]
        ran = np.array([not debate.cut_short for debate in debates], bool)
        for_fitting = np.array([is_for_fitting(debate.group) for debate in debates], bool)
        if not (ran & for_fitting).any() or not (ran & ~for_fitting).any():
            return None
        first = one_of_each_group(debates)
        goal = Goal(target, confidence, max(int((~for_fitting & first).sum()), 1))
        try:
            candidates = fit(_chosen(debates, ran & for_fitting), goal)
        except Invalid:
            return None

        finished = _chosen(debates, ran)
        replays = candidates.replay(finished)
        accepted, wrong = np.ones((2, len(replays), len(debates)), bool)
        accepted[:, ran] = [each.accepted for each in replays]
        wrong[:, ran] = [each.accepted & ~each.right for each in replays]

        def trial(rows: Flags) -> Trial:
            return Trial(int(rows.sum()), accepted[:, rows].sum(axis=1), wrong[:, rows].sum(axis=1))

        # A popular question may fall in the fitting part, so the repeats from there are tested as well.
        tested = ~for_fitting | ~first
        return cls(
            finished,
            candidates,
            replays,
            fitting=Trials(trial(for_fitting & first), trial(for_fitting)),
            testing=Trials(trial(~for_fitting & first), trial(tested)),
            whole=Trials(trial(first), trial(np.ones_like(first))),
            tested=_chosen(debates, ran & tested),
        )

    def certified(self, target: float, confidence: float) -> int | None:
        """Test in a fixed order up to the first failure. Return the candidate that passed and accepts most."""
        order, p_values = self.candidates.order(self.fitting.p_values(target)), self.testing.p_values(target)
        passed = takewhile(lambda each: p_values[each] <= 1 - confidence, order)
        accepted, bounds = self.testing.sessions.accepted, self.candidates.bounds
        return max(passed, key=lambda each: (accepted[each], bounds[each][-1].accept), default=None)

    def calibration(self, candidate: int, target: float, confidence: float) -> Calibration:
        """Return a candidate that passed, with its certificate."""
        trial, settings, model = self.testing.groups, self.finished[0].settings, self.candidates.model
        *early, last = self.candidates.bounds[candidate]
        certificate = Certificate(
            target_error=target,
            confidence=confidence,
            min_probability=last.accept or 0.0,
            min_rounds=settings.min_rounds,
            max_rounds=settings.max_rounds,
            debates=trial.debates,
            accepted=int(trial.accepted[candidate]),
            wrong=int(trial.wrong[candidate]),
            bounds=tuple(early),
        )
        if isinstance(model, Plan):
            return as_calibration(model, self.finished, self.decisions[candidate].round, certificate)
        return Calibration(model, fitted_on(self.finished, len(model)), certificate)

    def spare_errors(self, candidate: int, target: float, confidence: float) -> int:
        """Return how many more of the tested answers could be wrong before the candidate fails a trial."""
        counts = [(trial.accepted[candidate], trial.wrong[candidate]) for trial in self.testing]
        return min(int((binom.cdf(np.arange(w + 1, n + 1), n, target) <= 1 - confidence).sum()) for n, w in counts)


def replay(debates: Sequence[Debate], calibration: Calibration) -> Decisions:
    """Return what a calibration's certificate decides in debates that ran in full. Without one, it accepts none."""
    bounds = calibration.certificate.all_bounds if calibration.certificate else (Bounds(None, 0.0),)
    if calibration.plan:
        return replay_plan(calibration.plan, debates, [bounds])[0]
    return Rounds(debates).replay_calibrated(calibration.curves, [bounds])[0]


def one_of_each_group(debates: Sequence[Debate]) -> Flags:
    """Mark one debate of each group. A hash chooses it, so the choice depends on neither labels nor order."""
    by_hash = sorted(range(len(debates)), key=lambda row: hash_fraction("pick", debates[row].id))
    marked = np.zeros(len(debates), bool)
    marked[list({debates[row].group: row for row in by_hash}.values())] = True
    return marked


def _chosen(debates: Sequence[Debate], rows: Flags) -> list[Debate]:
    return [debates[row] for row in np.flatnonzero(rows).tolist()]
