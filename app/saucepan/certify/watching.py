"""Watching a certificate, through the labels of the audited answers that it accepted.

A Bernoulli CUSUM is quick to catch a large rise in the error. A small, lasting excess is caught when the interval for
the error lies wholly above the target.
"""

import math
from collections.abc import Sequence
from datetime import datetime

from saucepan.core.promise.audits import Audit
from saucepan.core.promise.intervals import exceeds
from saucepan.core.promise.records import Basis, Watch

ALARM_THRESHOLD = 6


def watch(certificates: Sequence[str], audits: Sequence[Audit], target: float, now: datetime) -> Watch:
    """Watch the last of `certificates`. The CUSUM covers them all, so a wider gate does not forget earlier drift.

    Everything is worked out from the first session on, so that late, corrected and withdrawn labels take effect.
    """
    drifted = min(2 * target, (1 + target) / 2)
    # A certificate that was written by hand may promise 0 or 1.
    if_wrong = math.log(drifted / target) if target else math.inf
    if_right = math.log((1 - drifted) / (1 - target)) if target < 1 else 0.0
    labels = wrong = unlabelled = expired = 0
    cusum, alarm = 0.0, False
    for audit in audits:
        if audit.accepted is None or audit.certificate not in certificates:
            continue
        if audit.label is None and audit.expires_at > now:
            unlabelled += 1
            continue
        # A label that can no longer come counts as wrong.
        right = audit.is_right(audit.accepted)
        cusum = min(max(0.0, cusum + (if_right if right else if_wrong)), 1e9)
        expired += audit.label is None
        if audit.certificate == certificates[-1]:
            labels, wrong = labels + 1, wrong + (not right)
        alarm = alarm or cusum > ALARM_THRESHOLD or (not right and exceeds(wrong, labels, target))
    return Watch(labels, wrong, unlabelled, expired, cusum, alarm)


def still_passes(basis: Basis, audits: Sequence[Audit]) -> bool:
    """Return whether a certificate's test passes with the labels as they are now. A withdrawn label counts as wrong."""
    right = sum(audit.is_right(basis.accepted.get(audit.key)) for audit in audits)
    return len(basis.accepted) - right <= basis.most_wrong
