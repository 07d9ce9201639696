"""Testing one checkpoint of a promise."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.stats import binom

from saucepan.certify.certifying import Study, is_for_fitting, split
from saucepan.certify.debates import Debate
from saucepan.certify.fitting import fitted_on
from saucepan.certify.rounds import Decisions, Rounds
from saucepan.core.calibration import Calibration
from saucepan.core.promise.checkpoints import CONFIDENCE, risk
from saucepan.core.promise.records import Basis, CheckpointResult
from saucepan.core.promise.setups import digest
from saucepan.core.records import Session
from saucepan.errors import Invalid


def run_checkpoint(
    labels: int, sessions: Sequence[Session], expired: Sequence[str], target: float, in_force: Calibration | None
) -> CheckpointResult:
    """Certify a gate on the checkpoint's sessions. `expired` has the ids of those that are no longer stored."""
    debates = [
        Debate.of(session, session.id, audited=True, cut_short=not session.ran_in_full).without_model_outcome()
        for session in sessions
    ]
    fitting, testing = split(debates)
    try:
        study = Study.of(fitting, testing) if fitting and testing else None
    except Invalid:
        study = None
    if study is None:
        return CheckpointResult(labels)
    unknown = sum(not is_for_fitting(id) for id in expired)
    study = dataclasses.replace(study, testing=study.testing.with_unknown(unknown))

    if (chosen := study.certified(target, 1 - risk(labels))) is None:
        questions = study.questions_needed(target, 1 - risk(2 * labels))
        # Repeats of a question are labels too, but count once in the test.
        repeats = len(debates) / len({debate.group for debate in debates})
        return CheckpointResult(labels, estimate=None if questions is None else round(questions * repeats))

    certificate = study.certificate(chosen, target, CONFIDENCE, testing[0].settings)
    calibration = Calibration(study.curves, fitted_on(debates, len(study.curves)), certificate)
    rounds = Rounds(testing)
    decisions = _replay(rounds, calibration)
    if in_force and decisions.accepted.sum() <= _replay(rounds, in_force).accepted.sum():
        return CheckpointResult(labels)

    accepted = {
        testing[row].id: (int(decisions.round[row]), bool(decisions.right[row]))
        for row in np.flatnonzero(decisions.accepted)
    }
    passing = binom.cdf(np.arange(certificate.accepted + 1), certificate.accepted, target) <= 1 - CONFIDENCE
    return CheckpointResult(labels, calibration, Basis(digest(calibration), accepted, int(passing.sum()) - 1 - unknown))


def _replay(rounds: Rounds, calibration: Calibration) -> Decisions:
    minimum = calibration.certificate.min_probability if calibration.certificate else np.inf
    return rounds.replay_calibrated(calibration.curves, [minimum])[0]
