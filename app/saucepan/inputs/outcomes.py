"""Reading an answer that a caller names: a gold answer, a judged one, or one put to the gate."""

import contextlib

import msgspec
from msgspec import Raw

from saucepan import answers
from saucepan.answers.kinds import kind_for
from saucepan.core.limits import MAX_GOLD_ANSWERS, MAX_OUTCOME_CHARS
from saucepan.core.records import Answer
from saucepan.core.settings import ReadingOptions
from saucepan.errors import invalid
from saucepan.formats.csv_tables import Row
from saucepan.formats.decoding import decode
from saucepan.inputs.schemas import UnparsedOutcome, answer_text


def named_answer(text: str, options: ReadingOptions, field: str) -> Answer:
    if (answer := answers.parse_gold(text, options)) is None:
        raise invalid(field, f"is not an answer of kind {options.answer_kind}; send {kind_for(options).example}")
    return answer


def named_answers(outcome: UnparsedOutcome, options: ReadingOptions) -> list[Answer]:
    """Return the answers that an outcome names by their text. Each is kept whole, so their length is limited."""
    texts = _texts(outcome, options) | {f"also_right[{index}]": text for index, text in enumerate(outcome.also_right)}
    if (length := sum(map(len, texts.values()))) > MAX_OUTCOME_CHARS:
        raise invalid(outcome.field, f"has {length:,} characters; the limit is {MAX_OUTCOME_CHARS:,}")
    return [named_answer(text, options, path) for path, text in texts.items()]


def _texts(outcome: UnparsedOutcome, options: ReadingOptions) -> dict[str, str]:
    """Return the outcome's one answer, or each member of a list of gold answers, by its path in the request."""
    field = outcome.field
    if outcome.text is None:
        return {}
    if not outcome.structured or options.answer_kind == "json":
        return {field: outcome.text}
    if not outcome.is_gold or not outcome.text.startswith("["):
        raise invalid(field, "must be a string, a finite number or a boolean, unless answer_kind is json")
    members = decode(outcome.text.encode(), list[Raw])
    if not 1 <= len(members) <= MAX_GOLD_ANSWERS:
        raise invalid(field, f"lists {len(members):,} answers; send 1 to {MAX_GOLD_ANSWERS}")
    return {f"{field}[{index}]": answer_text(raw, f"{field}[{index}]") or "" for index, raw in enumerate(members)}


def answer_in_row(row: Row, column: str, options: ReadingOptions) -> str:
    """Return the cell that holds an answer. Where answers may be numbers, it is spelt as the file means it."""
    may_be_number = options.answer_kind not in ("choice", "text", "json") and not options.answer_options
    return row.with_decimal_point(column) if may_be_number else row.cells[column]


def gold_in_cell(cell: str, options: ReadingOptions) -> str | list[str]:
    """Return the gold answer in a table's cell. Except under `json`, a JSON list of strings names several."""
    if options.answer_kind != "json" and cell.startswith("["):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.decode(cell, type=list[str])
    return cell
