"""What a promise means for single sessions."""

from datetime import datetime

from msgspec.structs import replace

from saucepan.core.labels import LabelReason, why_not_counted
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import Promise
from saucepan.core.promise.setups import setup_of
from saucepan.core.records import Session
from saucepan.core.session import new_session
from saucepan.core.settings import Settings


def begin_session(id: str, settings: Settings, profile: Profile, promise: Promise | None, now: datetime) -> Session:
    """Return a new session. Under a `target_error` it gets no withdrawn certificate, even from an older version."""
    version, automatic = settings.profile_version, settings.target_error is not None
    withdrawn = promise is not None and version <= promise.withdrawn_through
    broken = promise is not None and promise.state == "broken"
    if promise and not automatic:
        broken = broken and withdrawn and version >= (promise.certified_version or 0)
    session = new_session(id, settings, None if automatic and (withdrawn or broken) else profile.calibration, now)
    own_audit_rate = automatic and settings.audit_rate != profile.audit_rate
    return replace(session, promise_broken=broken, own_audit_rate=own_audit_rate)


def label_reason(session: Session, promise: Promise | None) -> LabelReason | None:
    """Return why a label on the session would not count towards the profile's promise, or None if it would."""
    reason = why_not_counted(session)
    if promise is None or not promise.automatic or reason not in (None, "unfinished"):
        return reason
    if promise.since and session.created_at < promise.since:
        return "before_restart"
    return "other_traffic" if promise.setup and not promise.setup.covers(setup_of(session)) else reason
