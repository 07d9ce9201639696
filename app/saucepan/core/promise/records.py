"""What is stored of a promise. Add a field only with a default."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from saucepan.core.calibration import Calibration
from saucepan.core.digests import digest
from saucepan.core.promise.setups import Fingerprint, Setup

State = Literal["none", "collecting", "holding", "unwatched", "broken"]

CONFIDENCE = 0.9
FIRST_CHECKPOINT = 250
# A target is out of reach if no gate is expected to accept this share of the sessions.
USEFUL_SHARE = 0.05
# The share of sessions that the service audits once more labels would no longer pay for themselves.
WATCHING_RATE = 0.05


class Forecast(Struct, frozen=True):
    """The share of sessions that a certified gate is expected to accept, once there are so many labels."""

    labels: int
    accepted: float


class Tested(Struct, frozen=True):
    """What the last checkpoint found. `labels` is 0 until one has been tested."""

    labels: int = 0
    forecast: tuple[Forecast, ...] = ()
    reachable_error: float | None = None
    # Auditing every session up to a later checkpoint is expected to save more reviews than it takes.
    more_labels_pay: bool = False


class Progress(Struct, frozen=True):
    """How far the collecting has come. `unlabelled` counts the gaps among the sessions that a checkpoint needs."""

    labels: int = 0
    wrong: int = 0
    unlabelled: int = 0
    to_next_checkpoint: int = FIRST_CHECKPOINT


class Watch(Struct, frozen=True):
    """What the labels show of the answers that a certificate accepted."""

    labels: int = 0
    wrong: int = 0
    # Accepted answers that are audited, and may still get a label.
    unlabelled: int = 0
    # How many of `wrong` are answers whose sessions expired or were deleted without a label.
    expired: int = 0
    # This also covers the answers of the certificates that it replaced.
    cusum: float = 0.0
    alarm: bool = False


class Evidence(Struct, frozen=True):
    """The labels and the certificate for one choice of a profile's settings, and one setup of its sessions."""

    settings: Fingerprint = ()
    # Only sessions that have this setup, and that began since then, count towards a checkpoint.
    setup: Setup | None = None
    since: datetime | None = None
    # When the profile last changed to these settings. Earlier sessions do not show the present traffic.
    resumed_at: datetime | None = None
    progress: Progress = Progress()
    tested: Tested = Tested()
    broken: bool = False
    # Why the collecting last started again, or why the promise broke, as a sentence.
    cause: str = ""

    calibration: Calibration | None = None
    # The service certified it. Otherwise it came with a version of the profile.
    issued: bool = False
    # The version of the profile that first held it.
    certified_version: int | None = None
    # The digests of the certificates that are watched together, since each replaced the one before without a break.
    watched: tuple[str, ...] = ()
    watch: Watch = Watch()


class Promise(Struct, frozen=True):
    """The state of one profile's promise."""

    # The latest version of the profile, from which the next five fields come.
    version: int = 0
    # True if the profile has a target_error. Otherwise the target is that of its certificate, which is only watched.
    automatic: bool = False
    target_error: float | None = None
    own_audit_rate: float | None = None
    skips_uncalibrated: bool = False
    # The minimums that the admin set, which return when a certificate is withdrawn.
    own_gate: dict[str, float | None] = {}

    evidence: Evidence = Evidence()
    # The evidence for earlier settings and setups, newest first. It returns when they do.
    set_aside: tuple[Evidence, ...] = ()
    restarts: int = 0
    # The digests of certificates that labels have refuted. They never return.
    refuted: tuple[str, ...] = ()
    # The version that last withdrew a certificate. Sessions pinned to earlier ones, as an export's are, may show the
    # traffic from before a break, so they cannot certify again.
    withdrawn_in: int = 0
    # It was migrated, and has yet to be given the versions of its profile after `version`.
    is_behind: bool = False

    @property
    def in_force(self) -> Calibration | None:
        """The calibration whose certificate accepts new sessions."""
        calibration, target = self.evidence.calibration, self.target_error
        certificate = calibration.certificate if calibration else None
        return calibration if certificate and target is not None and certificate.target_error <= target else None

    @property
    def state(self) -> State:
        if self.target_error is None:
            return "none"
        if self.in_force:
            return "holding" if self.audit_rate else "unwatched"
        return "broken" if self.evidence.broken else "collecting"

    @property
    def audit_rate(self) -> float:
        """The share of new sessions to audit. While none is accepted, an audit adds no review, so all are audited."""
        if self.own_audit_rate is not None or not self.automatic:
            return self.own_audit_rate or 0.0
        return 1.0 if not self.in_force or self.evidence.tested.more_labels_pay else WATCHING_RATE

    def still_covers(self, calibration: Calibration) -> bool:
        """Return whether a certificate is in force, or has only been replaced by one that accepts more."""
        certificate = calibration.certificate
        strict_enough = certificate and self.in_force and certificate.target_error <= (self.target_error or 0)
        return bool(strict_enough) and (calibration == self.in_force or digest(calibration) in self.evidence.watched)


class Basis(Struct, frozen=True):
    """The test that a certificate passed, kept to see whether corrected labels still pass it."""

    # The vote that it accepted in each tested session, by the audit's key.
    accepted: dict[str, str] = {}
    # The most of those that may be wrong.
    most_wrong: int = 0


class CheckpointResult(Struct, frozen=True):
    """`calibration` is None unless the checkpoint certified a gate that accepts more than the one in force."""

    tested: Tested
    calibration: Calibration | None = None
    basis: Basis | None = None


def next_checkpoint(after: int) -> int:
    labels = FIRST_CHECKPOINT
    while labels <= after:
        labels *= 2
    return labels
