"""Testing one checkpoint of a promise."""

from collections.abc import Sequence

from saucepan.certify.audited import as_debate, recorded_settings
from saucepan.certify.certifying import Study, replay
from saucepan.certify.checkpoints import Checkpoint, risk
from saucepan.certify.forecasting import FORECAST_GROWTH, expected_share, reachable_error
from saucepan.core.calibration import Calibration
from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import (
    CONFIDENCE,
    USEFUL_SHARE,
    Basis,
    CheckpointResult,
    Forecast,
    Tested,
)
from saucepan.core.settings import Settings

# Auditing every session must pay for itself, in fewer reviews, within this many sessions.
PAYBACK_SESSIONS = 10_000


def run_checkpoint(
    checkpoint: Checkpoint, profile: Settings, target: float, in_force: Calibration | None
) -> CheckpointResult:
    """Certify a gate on the checkpoint's audits, and forecast what the next checkpoints will give."""
    labels, sample = checkpoint
    study = Study.of(
        [as_debate(audit, recorded_settings(audit, profile)) for audit in sample], target, 1 - risk(labels)
    )
    if study is None:
        return CheckpointResult(Tested(labels))
    accepted = replay(study.tested, in_force).accepted.mean() if in_force else 0.0
    calibration = basis = None
    if (chosen := study.certified(target, 1 - risk(labels))) is not None:
        candidate = study.calibration(chosen, target, CONFIDENCE)
        if (wider := replay(study.tested, candidate).accepted.mean()) > accepted:
            keys = {debate.id for debate in study.tested}
            tested = [audit for audit in sample if audit.key in keys]
            calibration, accepted = candidate, wider
            basis = _basis(tested, profile, candidate, study.spare_errors(chosen, target, CONFIDENCE))
    return CheckpointResult(_outlook(study, labels, target, float(accepted)), calibration, basis)


def _basis(tested: Sequence[Audit], profile: Settings, calibration: Calibration, spare_errors: int) -> Basis:
    accepted, wrong = {}, 0
    for audit in tested:
        session = as_debate(audit, recorded_settings(audit, profile), calibration).voted
        if session.decided_round and session.decided_action == "stop":
            accepted[audit.key] = vote = session.rounds[session.decided_round - 1].tally.leader or ""
            wrong += not audit.is_right(vote)
    return Basis(accepted, wrong + spare_errors)


def _outlook(study: Study, labels: int, target: float, accepted: float) -> Tested:
    """Return what is expected of the next checkpoints. The gate now in force accepts the share `accepted`."""
    forecast: list[Forecast] = []
    for growth in FORECAST_GROWTH:
        share = expected_share(study.whole, growth, target, 1 - risk(growth * labels))
        forecast.append(Forecast(growth * labels, round(max(share, accepted, *(f.accepted for f in forecast)), 3)))
    reachable, furthest = None, forecast[-1]
    if not accepted and furthest.accepted < USEFUL_SHARE:
        reachable = reachable_error(study.whole, FORECAST_GROWTH[-1], target, 1 - risk(furthest.labels))

    def pays(later: Forecast) -> bool:
        # An audit adds a review only if the gate accepts its session.
        audits = later.labels - labels
        return (later.accepted - accepted) * max(PAYBACK_SESSIONS - audits, 0) > audits * accepted

    return Tested(labels, tuple(forecast), reachable, any(map(pays, forecast)))
