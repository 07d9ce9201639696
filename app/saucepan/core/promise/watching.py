"""Watching a certificate: a Bernoulli CUSUM over the labels of the audited answers that it accepted."""

import math
from collections.abc import Sequence
from datetime import datetime

from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import Basis, Promise, Watch

ALARM_THRESHOLD = 6


def watch(promise: Promise, audits: Sequence[Audit], target: float, now: datetime) -> Watch:
    """Run the CUSUM from the certificate's first session, so that late, corrected and withdrawn labels take effect."""
    drifted = min(2 * target, (1 + target) / 2)
    # A certificate that was written by hand may promise 0 or 1.
    if_wrong = math.log(drifted / target) if target else math.inf
    if_right = math.log((1 - drifted) / (1 - target)) if target < 1 else 0.0
    labels = wrong = unlabelled = expired = 0
    cusum, alarm = 0.0, False
    for audit in audits:
        if audit.accepted_round is None or audit.version < (promise.certified_version or 0):
            continue
        # A label that can no longer come could hide an error.
        if not audit.right and not (promise.automatic and audit.expires_at <= now):
            unlabelled += 1
            continue
        right = audit.is_right(audit.accepted_round)
        labels, wrong, expired = labels + 1, wrong + (not right), expired + (not audit.right)
        cusum = min(max(0.0, cusum + (if_right if right else if_wrong)), 1e9)
        alarm = alarm or cusum > ALARM_THRESHOLD
    return Watch(labels, wrong, unlabelled, expired, cusum, alarm)


def still_passes(basis: Basis, audits: Sequence[Audit]) -> bool:
    """Return whether a certificate's test passes with the labels as they are now. A withdrawn label counts as wrong."""
    right = {id: was_right for id, (_, was_right) in basis.accepted.items()}
    for audit in audits:
        if audit.id in right:
            right[audit.id] = audit.is_right(basis.accepted[audit.id][0])
    return list(right.values()).count(False) <= basis.most_wrong
