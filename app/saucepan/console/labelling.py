"""Storing and undoing a reviewer's label, only on the session and over the outcome that the reviewer saw."""

import contextlib
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from pydantic import Field

from saucepan import answers, steps
from saucepan.answers import json_values
from saucepan.answers.kinds import kind_for
from saucepan.console import json_fields
from saucepan.console.parameters import OwnPath, PageParameters
from saucepan.core.events import Change
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.limits import MAX_NOTE_CHARS
from saucepan.core.records import Answer, Outcome, Session
from saucepan.errors import Forbidden, Invalid, NotFound, PreconditionFailed, Unavailable
from saucepan.inputs.schemas import UnparsedOutcome
from saucepan.service.sessions import Sessions
from saucepan.store import Stored
from saucepan.store.base import stamp


class OutcomeForm(PageParameters):
    """What the page showed when it drew a form. Sessions and outcomes are told apart by the `stamp` of their time."""

    back: OwnPath = "/"
    tenant: str | None = None
    begun: str | None = None
    seen: str | None = None


class LabelForm(OutcomeForm):
    """A label. `pick`, `wrong` and `option` are percent-encoded, because browsers change line breaks in values."""

    # The key of the vote that is right, or of the one that is wrong.
    pick: str | None = None
    wrong: str | None = None
    # One of the session's `answer_options`.
    option: str | None = None
    gold: str | None = None
    # The answer is to be put together from the form's JSON fields.
    from_fields: bool = False
    # The key of the reading of `gold` that the reviewer has confirmed, percent-encoded.
    read_as: str | None = None
    by: str | None = Field(None, max_length=256)
    note: str | None = Field(None, max_length=MAX_NOTE_CHARS)


class UndoForm(OutcomeForm):
    # The outcome that the label replaced, which the undo brings back.
    replaced: str | None = None


class Saved(NamedTuple):
    """The stamps of a stored label and of the outcome that it replaced."""

    at: str
    replaced: str | None


class OtherTenant(Forbidden):
    code = "other_tenant"


class OutcomeChanged(PreconditionFailed):
    """The session's outcome is not the one that the form showed. `label` is what the reviewer wanted to store."""

    code = "outcome_changed"

    def __init__(self, session: Session, label: Answer | None = None) -> None:
        super().__init__("the outcome has changed since this page was shown")
        self.session, self.label = session, label


class ReadDifferently(Invalid):
    """A typed answer is read as something other than its own text, so the reviewer must confirm it."""

    code = "read_differently"

    def __init__(self, answer: Answer) -> None:
        super().__init__("confirm how the answer was read")
        self.answer = answer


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

    async def save(self, form: LabelForm, fields: Mapping[str, str]) -> Saved:
        """Store a label. `fields` has all that the form sent, for the fields of a JSON answer."""

        def choose(session: Session) -> UnparsedOutcome:
            label, answer = _read_label(session, form, fields)
            overwrites = has_trusted_outcome(session) and not _has_label(session, label)
            if overwrites and outcome_stamp(session.outcome) != form.seen:
                raise OutcomeChanged(session, answer)
            return label

        before, after = await self._set(form, choose)
        at, replaced = outcome_stamp(after.outcome) or "", outcome_stamp(before.outcome)
        if replaced == at:  # The label was stored already.
            replaced = None if form.seen == at else form.seen
        return Saved(at, replaced)

    async def undo(self, form: UndoForm) -> None:
        """Withdraw the outcome that the form showed, and bring back the one that it replaced, if any."""

        def choose(session: Session) -> UnparsedOutcome | None:
            earlier = _as_label(session, find_outcome(session, form.replaced))
            if session.outcome is None or _has_label(session, earlier):
                return earlier
            if outcome_stamp(session.outcome) != form.seen:
                raise OutcomeChanged(session)
            # A model's outcome cannot replace a person's, so that is withdrawn first.
            return None if earlier and earlier.source == "model" else earlier

        _, after = await self._set(form, choose)
        if after.outcome is None and form.replaced:
            await self._set(form, choose)

    async def _set(
        self, form: OutcomeForm, choose: Callable[[Session], UnparsedOutcome | None]
    ) -> tuple[Session, Session]:
        """Store the label that `choose` returns, where None withdraws. Return the session before and after."""
        if form.tenant not in (None, self._tenant):
            raise OtherTenant("this page belongs to another tenant than the key that you are now signed in with")
        attempts: list[tuple[Session, UnparsedOutcome | None]] = []

        async def change(stored: Stored) -> Change:
            session = stored.session
            if form.begun not in (None, stamp(session.created_at)):
                raise NotFound("the session that this page showed has been deleted, and a new one has its id")
            attempts.append((session, label := choose(session)))
            if _has_label(session, label):
                return Change(session)
            return await self._sessions.outcome_change(session, label)

        try:
            after = (await self._sessions.update(self._tenant, self._id, change)).session
        except Unavailable as error:
            if not attempts:
                raise
            after = await self._confirm(attempts[-1][1], error)
        return attempts[-1][0], after

    async def _confirm(self, label: UnparsedOutcome | None, error: Unavailable) -> Session:
        """Return the session if a write that failed has stored `label` after all, as when only its reply was lost."""
        try:
            session = (await self._sessions.get(self._tenant, self._id)).session
        except Unavailable:
            raise Unconfirmed(error, checked=False) from error.__cause__
        if not _has_label(session, label):
            raise Unconfirmed(error, checked=True) from error.__cause__
        return session


def _read_label(session: Session, form: LabelForm, fields: Mapping[str, str]) -> tuple[UnparsedOutcome, Answer]:
    """Return the outcome that a form asks for, and the answer that it names."""
    is_right = form.wrong is None
    if vote := form.wrong or form.pick:
        if (key := unquote(vote)) not in session.votes:
            raise Invalid("no agent of this session gave that answer; load the page again")
        label = UnparsedOutcome("", is_right, is_right, key, by=form.by, note=form.note)
        return label, steps.outcome_answers(session, label)[0]
    typed = (form.gold or "").replace("\r\n", "\n").strip()
    if form.option:
        text = unquote(form.option)
    elif form.from_fields or (not typed and json_fields.has_typed_value(fields)):
        text = json_fields.assemble(fields)
    elif not (text := typed):
        raise Invalid("pick an answer, or type one")
    if (answer := answers.parse_gold(text, session.reading)) is None:
        kind, options = kind_for(session.reading), session.settings.answer_options
        expected = "one of the session's options" if options else kind.example
        raise Invalid(f"that cannot be read as an answer; type {expected}")
    if text == typed and not _is_read_literally(typed, answer) and unquote(form.read_as or "") != answer.key:
        raise ReadDifferently(answer)
    return UnparsedOutcome(text, True, True, by=form.by, note=form.note), answer


def _is_read_literally(typed: str, answer: Answer) -> bool:
    """Return whether the reading differs from the text only in capitals, spaces and the spelling of JSON."""
    with contextlib.suppress(ValueError):
        if typed.startswith(("{", "[")):
            typed = json_values.canonical(json_values.load(typed))
    return typed.casefold().split() == answer.shown.casefold().split()


def _has_label(session: Session, label: UnparsedOutcome | None) -> bool:
    """Return whether the session's outcome is already `label`."""
    if (outcome := session.outcome) is None or label is None:
        return outcome is None and label is None
    same = all(
        getattr(outcome, name) == getattr(label, name) for name in ("correct", "is_gold", "source", "by", "note")
    )
    return same and _names_the_same(session, outcome, label)


def _names_the_same(session: Session, outcome: Outcome, label: UnparsedOutcome) -> bool:
    return outcome.named.keys() == {answer.key for answer in steps.outcome_answers(session, label)}


def _as_label(session: Session, outcome: Outcome | None) -> UnparsedOutcome | None:
    """Return what to send to store an earlier outcome again. None if its answer was too long to be kept whole."""
    if outcome is None:
        return None
    texts = list(outcome.named.values())
    several = len(texts) > 1
    text, key = (msgspec.json.encode(texts).decode(), None) if several else (texts[0], outcome.answer)
    label = UnparsedOutcome(
        text, outcome.correct, outcome.is_gold, key, several, outcome.source, outcome.by, outcome.note
    )
    try:
        return label if _names_the_same(session, outcome, label) else None
    except Invalid:
        return None
