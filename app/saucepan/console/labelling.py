"""Storing and undoing a reviewer's label, only on the session and over the outcome that the reviewer saw."""

from collections.abc import Awaitable, Callable, Mapping

from saucepan import steps
from saucepan.console.label_forms import LabelForm, OutcomeForm, UndoForm, read_label
from saucepan.core.events import Change
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.records import Answer, Outcome, Session
from saucepan.errors import NotFound, PreconditionFailed, Unavailable
from saucepan.inputs.schemas import UnparsedOutcome
from saucepan.service.sessions import Sessions
from saucepan.store import Stored
from saucepan.store.base import stamp


class OutcomeChanged(PreconditionFailed):
    """The session's outcome is not the one that the form showed. `label` is what the reviewer wanted to store."""

    code = "outcome_changed"

    def __init__(self, session: Session, label: list[Answer] | None = None) -> None:
        super().__init__("the outcome has changed since this page was shown")
        self.session, self.label = session, label


class Unconfirmed(Unavailable):
    """The store did not confirm a write. With `checked`, it was read afterwards and the write was not there."""

    def __init__(self, error: Unavailable, *, checked: bool) -> None:
        super().__init__(error.detail, code=error.code)
        self.checked = checked


def outcome_stamp(outcome: Outcome | None) -> str | None:
    return stamp(outcome.at) if outcome else None


def find_outcome(session: Session, at: str | None) -> Outcome | None:
    """Return the outcome in the session's history that has this stamp."""
    return next((outcome for outcome in session.outcomes if outcome_stamp(outcome) == at), None)


class Labelling:
    """The changes to one session's outcome. Each is safe to send again, since a browser may never get the reply."""

    def __init__(self, sessions: Sessions, tenant: str, id: str) -> None:
        self._sessions = sessions
        self._tenant = tenant
        self._id = id

    async def save(self, form: LabelForm, fields: Mapping[str, str]) -> Session:
        """Store a label. `fields` has all that the form sent."""

        def is_done(session: Session) -> bool:
            from_this_form = session.outcome is not None and session.outcome.form_id == form.form_id
            return from_this_form and _has_label(session, read_label(session, form, fields))

        async def change(session: Session) -> Change:
            label = read_label(session, form, fields)
            unseen = has_trusted_outcome(session) and outcome_stamp(session.outcome) != form.seen
            if unseen and not _has_label(session, label):
                raise OutcomeChanged(session, steps.outcome_answers(session, label))
            return await self._sessions.outcome_change(session, label)

        return await self._update(form, change, is_done)

    async def undo(self, form: UndoForm) -> None:
        """Withdraw the outcome that the form showed. With `restore`, bring back the one that it replaced."""

        def is_done(session: Session) -> bool:
            shown = find_outcome(session, form.seen)
            return session.outcome is None or bool(shown and shown.withdrawn_at)

        async def change(session: Session) -> Change:
            if outcome_stamp(session.outcome) != form.seen:
                raise OutcomeChanged(session)
            if form.restore:
                return await self._sessions.undo_change(session)
            return await self._sessions.outcome_change(session, None)

        await self._update(form, change, is_done)

    async def _update(
        self, form: OutcomeForm, change: Callable[[Session], Awaitable[Change]], is_done: Callable[[Session], bool]
    ) -> Session:
        """Make the change unless it is done already, and return the session as it is then stored."""
        form.check_tenant(self._tenant)
        may_be_written = False

        async def attempt(stored: Stored) -> Change:
            nonlocal may_be_written
            if form.begun not in (None, stamp(stored.session.created_at)):
                raise NotFound("the session that this page showed has been deleted, and a new one has its id")
            result = Change(stored.session) if is_done(stored.session) else await change(stored.session)
            may_be_written = True
            return result

        try:
            return (await self._sessions.update(self._tenant, self._id, attempt)).session
        except Unavailable as error:
            if not may_be_written:
                raise
            return await self._confirm(is_done, error)

    async def _confirm(self, is_done: Callable[[Session], bool], error: Unavailable) -> Session:
        """Return the session if a write that failed was stored after all, as when only its reply was lost."""
        try:
            session = (await self._sessions.get(self._tenant, self._id)).session
        except Unavailable:
            raise Unconfirmed(error, checked=False) from error.__cause__
        if not is_done(session):
            raise Unconfirmed(error, checked=True) from error.__cause__
        return session


def _has_label(session: Session, label: UnparsedOutcome) -> bool:
    """Return whether the session's outcome says the same as `label`, in the same words and by the same author."""
    if (outcome := session.outcome) is None:
        return False
    same = all(
        getattr(outcome, name) == getattr(label, name) for name in ("correct", "is_gold", "source", "by", "note")
    )
    return same and outcome.named == {answer.key: answer.shown for answer in steps.outcome_answers(session, label)}
