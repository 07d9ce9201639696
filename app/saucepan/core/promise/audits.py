"""The little that a promise needs to know of each audited session."""

from datetime import datetime

from msgspec import Struct

from saucepan.core.labels import has_trusted_outcome
from saucepan.core.promise.setups import Setup, setup_of
from saucepan.core.records import Session


class Audit(Struct, frozen=True, array_like=True, gc=False):
    """An audited session. Those without a label are stored, by position: add a field only at the end."""

    id: str
    created_at: datetime
    expires_at: datetime
    version: int
    setup: Setup
    finished: bool
    # It had a calibration, which did not fit it.
    uncalibrated: bool = False
    # The round whose answer a certified gate accepted.
    accepted_round: int | None = None
    # For each round, whether its leader is known to be right. Empty unless a person or a rule has labelled it.
    right: tuple[bool, ...] = ()

    @property
    def counts(self) -> bool:
        """Whether it is one of the labels that a checkpoint waits for."""
        return self.finished and bool(self.right)

    def is_right(self, round: int) -> bool:
        return round <= len(self.right) and self.right[round - 1]


def audit_of(session: Session) -> Audit | None:
    """Return None unless the session is part of its profile's random sample, and has a round."""
    if not session.audited or session.own_audit_rate or not session.rounds:
        return None
    decided = session.decided_round
    accepted = decided and session.decided_action == "stop" and session.certificate(decided)
    labelled_rounds = len(session.rounds) if has_trusted_outcome(session) else 0
    return Audit(
        session.id,
        session.created_at,
        session.expires_at,
        session.settings.profile_version,
        setup_of(session),
        session.ran_in_full,
        uncalibrated=session.calibration is not None and session.rounds[0].probability is None,
        accepted_round=decided if accepted else None,
        right=tuple(bool(session.is_right(number + 1)) for number in range(labelled_rounds)),
    )
