"""Setting and withdrawing a session's outcome."""

from datetime import datetime
from itertools import takewhile

from msgspec.structs import replace

from saucepan.core.events import Change, Labelled, OutcomeNoted
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.limits import MAX_OUTCOMES
from saucepan.core.records import Outcome, Session
from saucepan.core.session import extend_retention


def set_outcome(session: Session, outcome: Outcome) -> Change:
    """Add `outcome` to the history, and let it replace the current one unless only a model stands behind it.

    Sending the same outcome again changes nothing.
    """
    current = session.outcome
    replaces = outcome.source != "model" or not has_trusted_outcome(session)
    latest = current if replaces else session.outcomes[-1]
    if latest and _repeats(outcome, latest):
        return Change(session)
    history = [*session.outcomes, outcome]
    if not replaces:
        # However many outcomes models send, the current one stays in the history.
        if len(history) > MAX_OUTCOMES:
            del history[1 if history[0] == current else 0]
        return Change(replace(session, outcomes=tuple(history)), (OutcomeNoted(),))
    session = replace(session, outcome=outcome, outcomes=tuple(history[-MAX_OUTCOMES:]))
    return Change(extend_retention(session, outcome.at), (Labelled(outcome),))


def withdraw_outcome(session: Session, now: datetime) -> Change:
    """Remove the current outcome, if there is one. The history keeps it, marked as withdrawn."""
    if (current := session.outcome) is None:
        return Change(session)
    session = _with_current(session, replace(current, withdrawn_at=now))
    return Change(replace(session, outcome=None), (Labelled(None),))


def replaced_outcome(session: Session) -> Outcome | None:
    """Return the outcome that would be in force if the current one had never been sent."""
    earlier = list(takewhile(lambda each: each != session.outcome, session.outcomes))
    since = max((each.withdrawn_at for each in earlier if each.withdrawn_at), default=None)
    kept = [each for each in earlier if not each.withdrawn_at and (since is None or each.at >= since)]
    return next(reversed([each for each in kept if each.source != "model"] or kept), None)


def update_outcome_votes(session: Session, votes: dict[str, bool | None]) -> Session:
    """Record how the current outcome compares with the votes, after a round has added new ones."""
    return _with_current(session, replace(session.outcome, votes=votes)) if session.outcome else session


def _with_current(session: Session, outcome: Outcome) -> Session:
    history = tuple(outcome if each == session.outcome else each for each in session.outcomes)
    return replace(session, outcome=outcome, outcomes=history)


def _repeats(outcome: Outcome, latest: Outcome) -> bool:
    """Return whether `outcome` adds nothing to `latest`. A label from another form always does, as it can be undone."""
    same = replace(latest, at=outcome.at, as_given=outcome.as_given, form_id=outcome.form_id) == outcome
    return same and outcome.form_id in (None, latest.form_id)
