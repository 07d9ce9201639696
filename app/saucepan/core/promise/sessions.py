"""What a promise means for single sessions: under a target, only the certificate in force can accept one."""

from datetime import datetime

from msgspec.structs import replace

from saucepan.core.calibration import Calibration, Certificate
from saucepan.core.digests import digest, hash_fraction
from saucepan.core.labels import LabelReason, why_not_counted
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import Promise
from saucepan.core.promise.setups import setup_of
from saucepan.core.records import Session
from saucepan.core.session import new_session
from saucepan.core.settings import Settings


def begin_session(id: str, settings: Settings, profile: Profile, promise: Promise | None, now: datetime) -> Session:
    """Return a new session. `profile` is the version that it names, and `promise` is None if there is no service."""
    calibration = profile.calibration
    if promise is None:
        if settings.target_error is not None:
            settings = replace(settings, uncalibrated=profile.uncalibrated or "fail")
        return new_session(id, settings, calibration, now)

    settings = _under_target(settings, promise) if promise.automatic or settings.target_error else settings
    # A session that is under way may finish under a certificate that was replaced, but no new one begins under it.
    replaced = promise.in_force is not None and calibration != promise.in_force
    if certificate := _withdrawn_certificate(calibration, settings, promise, replaced=replaced):
        settings, calibration = _under_target(settings, promise, certificate), None
    # A session may ask for more audits, but it cannot leave the profile's sample.
    settings = replace(settings, audit_rate=max(settings.audit_rate, promise.audit_rate))
    session = new_session(id, settings, calibration, now)
    is_extra = session.audited and not settings.always_audit and hash_fraction("audit", id) >= promise.audit_rate
    unsampled = promise.automatic and (is_extra or _predates_withdrawal(session, promise))
    return replace(session, promise_broken=promise.state == "broken", own_audit_rate=unsampled)


def depends_on_promise(session: Session, last_read: Promise | None) -> bool:
    """Return whether a change of the promise could change the session's next verdict."""
    settings = session.settings
    if settings.target_error is None and last_read and last_read.automatic:
        # The profile was given its target after the session began.
        return True
    may_skip = settings.target_error is not None and settings.uncalibrated == "skip"
    return may_skip or bool(session.calibration and session.calibration.certificate)


def under_promise(session: Session, promise: Promise) -> Session:
    """Return a session that has begun, under the present target, and without a certificate that was withdrawn."""
    settings, calibration = session.settings, session.calibration
    certificate = _withdrawn_certificate(calibration, settings, promise)
    if certificate or settings.target_error or promise.automatic:
        settings = _under_target(settings, promise, certificate)
    if certificate:
        # A decision keeps the calibration that it was made with.
        session = replace(session, promise_broken=True, calibration=calibration if session.decided_round else None)
    return session if settings == session.settings else replace(session, settings=settings)


def label_reason(session: Session, promise: Promise | None) -> LabelReason | None:
    """Return why a label on the session would not count towards the profile's promise, or None if it would."""
    reason = why_not_counted(session)
    if promise and reason == "own_audit_rate" and _predates_withdrawal(session, promise):
        return "before_restart"
    if promise is None or not promise.automatic or reason not in (None, "unfinished"):
        return reason
    since, setup = promise.evidence.since, promise.evidence.setup
    if setup and not setup.covers(setup_of(session)):
        return "other_traffic"
    return "before_restart" if since and session.created_at < since else reason


def _predates_withdrawal(session: Session, promise: Promise) -> bool:
    return session.calibration is None and session.settings.profile_version < promise.withdrawn_in


def _withdrawn_certificate(
    calibration: Calibration | None, settings: Settings, promise: Promise, *, replaced: bool = False
) -> Certificate | None:
    """Return the calibration's certificate if it may no longer accept a session with these settings."""
    if calibration is None or calibration.certificate is None:
        return None
    if promise.target_error is None and settings.target_error is None:
        # Nothing is promised now, so the gate is the admin's to use unless labels have refuted it.
        return calibration.certificate if digest(calibration) in promise.refuted else None
    return calibration.certificate if replaced or not promise.still_covers(calibration) else None


def _under_target(settings: Settings, promise: Promise, certificate: Certificate | None = None) -> Settings:
    """Return the settings with what only the profile's latest version decides."""
    target = promise.target_error or settings.target_error or (certificate.target_error if certificate else None)
    return replace(settings, target_error=target, uncalibrated="skip" if promise.skips_uncalibrated else "fail")
