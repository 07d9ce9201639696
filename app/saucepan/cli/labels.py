"""`saucepan labels export` and `saucepan labels import`."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import typer
from typer import Argument, Option

from saucepan import answers
from saucepan.cli.files import check_target, write
from saucepan.cli.terminal import progress, say, show
from saucepan.client.arguments import Filters
from saucepan.client.synchronous import Client
from saucepan.core.limits import MAX_NOTE_CHARS
from saucepan.core.settings import ReadingOptions
from saucepan.core.views import SessionView
from saucepan.core.wording import counted
from saucepan.errors import Invalid, NotFound, SaucepanError
from saucepan.formats import spreadsheet
from saucepan.formats.csv_tables import Row, read_table
from saucepan.inputs.outcomes import answer_in_row, gold_in_cell, named_answers
from saucepan.inputs.schemas import UnparsedOutcome

# The exit status of an import that stored every row but those whose sessions are gone.
SESSIONS_MISSING = 3
TIMEOUT_SECONDS = 60
PAGE_SIZE = 500
COLUMNS = ("session", "question", "answers", "gold", "note")
REQUIRED = ("session", "gold")

Url = Annotated[str, Option(envvar="SAUCEPAN_URL", help="The service.")]
ApiKey = Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="The service's key.")]

labels = typer.Typer(no_args_is_help=True, help="Label sessions in a spreadsheet.")


class _Label(NamedTuple):
    """A checked row. `keys` identifies its gold answers, and `effect` is what storing it would do."""

    place: str
    session: str
    gold: str | list[str]
    note: str | None
    keys: frozenset[str]
    effect: Literal["new", "replaced", "unchanged"]
    counts: bool


@labels.command("export")
def export_labels(
    out: Annotated[Path, Option(help="The CSV file to write.")],
    url: Url = "http://127.0.0.1:8000",
    profile: Annotated[str | None, Option(help="Only this profile's sessions.")] = None,
    api_key: ApiKey = None,
) -> None:
    """Write the unlabelled sessions whose labels would count towards a certificate, oldest first."""
    check_target(out)
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        rows = [_export_row(session) for session in _waiting_for_labels(client, profile)][::-1]
        _check_nothing_is_lost(client, out)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *([*map(spreadsheet.as_text, row)] for row in rows)])
    # Without a byte order mark, Excel does not read the file as UTF-8.
    write(out, "\ufeff" + text.getvalue())
    if rows:
        show(f"Wrote {counted(len(rows), 'session')} to {out}. Fill in gold, and run: saucepan labels import {out}")
    else:
        show(f"Wrote 0 sessions to {out}. A label counts only on a finished session that `audit_rate` picked.")


def _waiting_for_labels(client: Client, profile: str | None) -> Iterator[SessionView]:
    filters = Filters(label_counts=True)
    if profile:
        client.profile(profile)  # A misspelt name is an error, and not an empty file.
        filters["profile"] = profile
    cursor = None
    while True:
        page = client.sessions(cursor=cursor, limit=PAGE_SIZE, **filters)
        # The filter does not know when a profile last started to collect labels again, but each session does.
        for session in page.sessions:
            if session.label_counts and (session.outcome is None or session.outcome.source == "model"):
                yield session
        if (cursor := page.next) is None:
            return


def _export_row(session: SessionView) -> list[str]:
    return [session.session, _question(session), " | ".join(_answers(session)), "", ""]


def _question(session: SessionView) -> str:
    return session.settings.question or str((session.settings.metadata or {}).get("question", ""))


def _answers(session: SessionView) -> list[str]:
    """Return every round's answers, the latest leader first. A round's leader is spelt as its first voter gave it."""
    written = {round.answer: round.answer_text for round in session.rounds}
    votes = (vote for round in reversed(session.rounds) for vote, _ in Counter(round.votes).most_common())
    return [written.get(vote) or vote for vote in dict.fromkeys(votes)]


def _check_nothing_is_lost(client: Client, out: Path) -> None:
    """Refuse to overwrite a file, unless the service has everything that was typed into it."""
    if not out.is_file() or not out.stat().st_size:
        return
    try:
        rows = read_table(out, REQUIRED).rows
    except Invalid as error:
        raise Invalid(f"{error}. It may hold labels, so it is left as it is; name another file") from None
    for row in rows:
        if not _is_imported(client, row):
            raise Invalid(f"{row.place} has something that the service lacks; import it first, or name another file")


def _is_imported(client: Client, row: Row) -> bool:
    filled = {name for name, cell in row.cells.items() if cell}
    if row.overflow or not filled.issubset(COLUMNS):
        return False
    if "gold" not in filled:
        return "note" not in filled
    try:
        return _check_row(client, row).effect == "unchanged"
    except (Invalid, NotFound):
        return False


@labels.command("import")
def import_labels(
    file: Annotated[Path, Argument(help="A CSV file with the columns session and gold, and perhaps note.")],
    url: Url = "http://127.0.0.1:8000",
    by: Annotated[str | None, Option(help="Who labelled these.")] = None,
    api_key: ApiKey = None,
) -> None:
    """Store each row's gold answer. If any row is bad, nothing is stored. Exits 3 if some sessions are gone."""
    rows = read_table(file, REQUIRED).rows
    filled = [row for row in rows if row.cells["gold"] or row.overflow]
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        checked, missing = _check_rows(client, file, filled)
        changes = [label for label in checked if label.effect != "unchanged"]
        stored = _store(client, changes, by)
    missing += len(changes) - len(stored)
    replaced = sum(label.effect == "replaced" for label in stored)
    show(
        f"Stored {counted(len(stored), 'label')}, of which {replaced:,} replaced an earlier one. "
        f"{len(checked) - len(changes):,} unchanged. Skipped {counted(len(rows) - len(filled), 'row')} with no gold."
    )
    if uncounted := sum(not label.counts for label in checked):
        show(f"Labels that do not count towards a certificate: {uncounted:,}. Each session's `label_reason` says why.")
    if missing:
        say(f"Not stored: the {counted(missing, 'row')} above, whose sessions have expired or are not in this service.")
        raise typer.Exit(SESSIONS_MISSING)


def _store(client: Client, changes: list[_Label], by: str | None) -> list[_Label]:
    """Return the labels that were stored, and name those whose sessions have expired since they were checked."""
    stored: list[_Label] = []
    for label in progress(changes, "Storing"):
        try:
            client.session(label.session).set_outcome(label.gold, by=by, note=label.note)
        except NotFound as error:
            say(f"{label.place}: {error}")
        except SaucepanError:
            say(f"Stopped at {label.session}, with {len(stored):,} of {len(changes):,} stored. Run it again to resume.")
            raise
        else:
            stored.append(label)
    return stored


def _check_rows(client: Client, file: Path, rows: list[Row]) -> tuple[list[_Label], int]:
    """Return one label for each session, and how many rows have no session. If any row is bad, name each and raise."""
    checked: dict[str, _Label] = {}
    faults, missing = [], []
    for row in progress(rows, "Checking"):
        try:
            label = _check_row(client, row)
            first = checked.setdefault(label.session, label)
            if first.keys != label.keys:
                raise Invalid(f"the session {label.session} has another gold answer at {first.place}")
        except Invalid as error:
            faults.append(f"{row.place}: {error}")
        except NotFound as error:
            if error.code != NotFound.code:
                raise
            missing.append(f"{row.place}: {error}")
    if faults or missing:
        say("\n".join([*faults, *missing]))
    if faults:
        raise Invalid(f"{file} has {counted(len(faults), 'bad row')}, so nothing was stored")
    return list(checked.values()), len(missing)


def _check_row(client: Client, row: Row) -> _Label:
    row.check_width()
    session = _session(client, row)
    options = session.settings.reading
    cell = answer_in_row(row, "gold", options)
    gold = gold_in_cell(spreadsheet.from_text(cell), options)
    keys = _keys(gold, options)
    _check_not_converted(cell, session, options)
    note = spreadsheet.from_text(row.cells.get("note", "")) or None
    if note and len(note) > MAX_NOTE_CHARS:
        raise Invalid(f"note has {len(note):,} characters; the limit is {MAX_NOTE_CHARS:,}")
    label = _Label(row.place, session.session, gold, note, keys, "new", session.label_counts)
    if (outcome := session.outcome) is None or outcome.source == "model":
        return label
    stored = [outcome.gold, *(outcome.also_right or ())] if isinstance(outcome.gold, str) else []
    is_same = {_key(text, options) for text in stored} == keys and note in (None, outcome.note)
    return label._replace(effect="unchanged" if is_same else "replaced")


def _session(client: Client, row: Row) -> SessionView:
    id = spreadsheet.from_text(row.cells["session"])
    is_convertible = spreadsheet.looks_numeric(row.cells["session"])
    if not id:
        raise Invalid("has a gold answer, but no session")
    advice = ". A spreadsheet may have changed the id, as it changes 007 to 7" if is_convertible else ""
    try:
        session = client.session(id).get()
    except (NotFound, Invalid) as error:
        if error.code == "round_open":
            raise Invalid(f"the session {id} has no finished round") from None
        if error.code not in (NotFound.code, Invalid.code):
            raise
        raise type(error)(f'the service has no session "{id[:128]}"{advice}') from None
    question = spreadsheet.from_text(row.cells.get("question", "")).split()
    if is_convertible and question and _question(session).split() not in ([], question):
        raise Invalid(f"the session {id} has another question than this row{advice}")
    return session


def _key(text: str, options: ReadingOptions) -> str | None:
    answer = answers.parse_gold(text, options)
    return answer.key if answer else None


def _keys(gold: str | list[str], options: ReadingOptions) -> frozenset[str]:
    text = gold if isinstance(gold, str) else msgspec.json.encode(gold).decode()
    outcome = UnparsedOutcome(text, True, True, structured=not isinstance(gold, str))
    return frozenset(answer.key for answer in named_answers(outcome, options))


def _check_not_converted(cell: str, session: SessionView, options: ReadingOptions) -> None:
    """Raise if a spreadsheet seems to have changed what was typed. An apostrophe in front keeps it from doing so."""
    advice = "Type the right answer with an apostrophe in front, which keeps it as text"
    given = _answers(session)
    if _key(cell, options) in [_key(text, options) for text in given]:
        return
    if spreadsheet.is_damaged(cell):
        raise Invalid(f'gold is "{cell}", which a spreadsheet made of something else. {advice}')
    if original := spreadsheet.likely_original(cell, given):
        raise Invalid(f'gold is "{cell}", which a spreadsheet may have made of the answer "{original}". {advice}')
    if " | " in cell and cell == " | ".join(given):
        raise Invalid("gold lists all of the agents' answers; keep only the right one")
