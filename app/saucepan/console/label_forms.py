"""The forms that change a session's outcome, and the label that a reviewer's inputs make."""

import contextlib
from collections.abc import Mapping
from urllib.parse import unquote

from msgspec.structs import replace
from pydantic import Field

from saucepan import answers
from saucepan.answers import json_values
from saucepan.answers.kinds import kind_for
from saucepan.console import json_fields
from saucepan.console.candidates import declared_options
from saucepan.console.parameters import OwnPath, TenantForm
from saucepan.core.limits import MAX_NOTE_CHARS
from saucepan.core.records import Answer, Session
from saucepan.errors import Invalid
from saucepan.inputs.schemas import UnparsedOutcome


class OutcomeForm(TenantForm):
    """What the page showed when it drew a form. Sessions and outcomes are told apart by the `stamp` of their time."""

    back: OwnPath = "/"
    begun: str | None = None
    seen: str | None = None


class UndoForm(OutcomeForm):
    restore: bool = False


class LabelForm(OutcomeForm):
    """A label. Answers' keys are percent-encoded, because browsers change line breaks in values.

    Beside these, the form has the inputs of `json_fields`, and `right:N` with the key of each answer that is ticked.
    """

    form_id: str | None = Field(None, max_length=64)
    # The key of the vote or option that is right.
    pick: str | None = None
    # Saucepan's answer is wrong, as it stood after this many rounds.
    wrong: int | None = Field(None, ge=1)
    gold: str | None = None
    # The editor that is open, whose inputs make the label.
    editor: str | None = None
    # The key of the reading of `gold` that the reviewer has confirmed.
    read_as: str | None = None
    by: str | None = Field(None, max_length=256)
    note: str | None = Field(None, max_length=MAX_NOTE_CHARS)


class ReadDifferently(Invalid):
    """A typed answer is read as something other than its own text, so the reviewer must confirm it."""

    code = "read_differently"

    def __init__(self, answer: Answer) -> None:
        super().__init__("confirm how the answer was read")
        self.answer = answer


def read_label(session: Session, form: LabelForm, fields: Mapping[str, str]) -> UnparsedOutcome:
    """Return the outcome that a form asks for. `fields` has all that it sent."""
    label = UnparsedOutcome(None, True, True, by=form.by, note=form.note, form_id=form.form_id)
    if form.wrong:
        number = min(form.wrong, session.decided_round or len(session.rounds))
        if (leader := session.rounds[number - 1].tally.leader) is None:
            raise Invalid("Saucepan has no answer here that could be wrong; pick or type the right one")
        return replace(label, correct=False, is_gold=False, votes=(leader,))
    if form.pick:
        return _with_picks(label, session, [form.pick])
    ticked = [key for name, key in fields.items() if name.startswith("right:")]
    typed = (form.gold or "").replace("\r\n", "\n").strip()
    if ticked and (form.editor == "several" or not (form.editor or typed)):
        return _with_picks(label, session, ticked)
    if form.editor == "fields" or (not typed and json_fields.has_typed_value(fields)):
        return replace(label, text=_read(json_fields.assemble(fields), session).source)
    if form.editor or not typed:
        raise Invalid("pick an answer, or type one")
    answer = _read(typed, session)
    if not _is_read_literally(typed, answer) and unquote(form.read_as or "") != answer.key:
        raise ReadDifferently(answer)
    return replace(label, text=typed)


def _with_picks(label: UnparsedOutcome, session: Session, picks: list[str]) -> UnparsedOutcome:
    keys, votes, options = list(map(unquote, picks)), session.votes, declared_options(session)
    if any(key not in votes and key not in options for key in keys):
        raise Invalid("no agent of this session gave that answer; load the page again")
    unvoted = tuple(options[key].text for key in keys if key not in votes)
    return replace(label, votes=tuple(key for key in keys if key in votes), also_right=unvoted)


def _read(text: str, session: Session) -> Answer:
    if (answer := answers.parse_gold(text, session.reading)) is None:
        kind, options = kind_for(session.reading), session.settings.answer_options
        expected = "one of the session's options" if options else kind.example
        raise Invalid(f"that cannot be read as an answer; type {expected}")
    return answer


def _is_read_literally(typed: str, answer: Answer) -> bool:
    """Return whether the reading differs from the text only in capitals, spaces and the spelling of JSON."""
    with contextlib.suppress(ValueError):
        if typed.startswith(("{", "[")):
            typed = json_values.canonical(json_values.load(typed))
    return typed.casefold().split() == answer.shown.casefold().split()
