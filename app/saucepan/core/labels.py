"""Which sessions are worth labelling."""

from typing import Literal

from saucepan.core.records import Session

LabelReason = Literal["not_audited", "own_audit_rate", "unfinished", "other_traffic", "before_restart"]

EXPLANATIONS: dict[LabelReason, str] = {
    "not_audited": "The session was not picked for an audit. Only a random sample can certify a gate.",
    "own_audit_rate": "The session set its own audit_rate, so it is not part of the profile's random sample.",
    "unfinished": "The session is audited, but has not run all of its rounds.",
    "other_traffic": "The session's models, team or answer settings are not those that the profile is certifying.",
    "before_restart": "The session began before the profile last started to collect labels again.",
}


def why_not_counted(session: Session) -> LabelReason | None:
    """Return why a person's or a rule's label on this session would not count towards a certificate, or None.

    The last two reasons depend on the profile's promise, so they come from `promise.sessions.label_reason`.
    """
    if not session.audited:
        return "not_audited"
    if session.own_audit_rate:
        return "own_audit_rate"
    return None if session.ran_in_full else "unfinished"


def has_trusted_outcome(session: Session) -> bool:
    """Return whether a person or a rule has labelled the session. A model's outcome certifies nothing."""
    return session.outcome is not None and session.outcome.source != "model"


def needs_review(session: Session) -> bool:
    """Return whether the session belongs in the review queue."""
    return (session.audited or session.decided_action == "escalate") and not has_trusted_outcome(session)
