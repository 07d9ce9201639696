"""Testing one checkpoint of a promise."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from saucepan.certify.certifying import Study, replay
from saucepan.certify.debates import Debate
from saucepan.certify.forecasting import expected_share
from saucepan.core.calibration import Calibration
from saucepan.core.promise.checkpoints import CONFIDENCE, risk
from saucepan.core.promise.records import USEFUL_SHARE, Basis, CheckpointResult
from saucepan.core.promise.setups import digest
from saucepan.core.records import Session


def run_checkpoint(
    labels: int, sessions: Sequence[Session], expired: Sequence[str], target: float, in_force: Calibration | None
) -> CheckpointResult:
    """Certify a gate on the checkpoint's sessions. `expired` has the ids of those that are no longer stored."""
    debates = [Debate.of(each, each.id, audited=True, cut_short=not each.ran_in_full) for each in sessions]
    debates += [dataclasses.replace(debates[0], id=id, group=id, cut_short=True) for id in expired if debates]
    if (study := Study.of(debates, target, 1 - risk(labels))) is None:
        return CheckpointResult(labels)
    if (chosen := study.certified(target, 1 - risk(labels))) is None:
        useful = (n for n in (2, 4, 8) if expected_share(study.whole, n, target, 1 - risk(n * labels)) >= USEFUL_SHARE)
        return CheckpointResult(labels, estimate=next((n * labels for n in useful), None))

    calibration = study.calibration(chosen, target, CONFIDENCE)
    decisions = replay(study.tested, calibration)
    if in_force and decisions.accepted.sum() <= replay(study.tested, in_force).accepted.sum():
        return CheckpointResult(labels)

    accepted = {
        study.tested[row].id: (int(decisions.round[row]), bool(decisions.right[row]))
        for row in np.flatnonzero(decisions.accepted)
    }
    most_wrong = sum(not right for _, right in accepted.values()) + study.spare_errors(chosen, target, CONFIDENCE)
    return CheckpointResult(labels, calibration, Basis(digest(calibration), accepted, most_wrong))
