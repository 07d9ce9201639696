"""A file of questions with their gold answers, as JSON Lines or CSV."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from saucepan.core.limits import ShortText
from saucepan.core.settings import ReadingOptions
from saucepan.debates.choices import LETTERS, NumericGold, gold_position, read_choices
from saucepan.errors import Invalid, invalid
from saucepan.formats.csv_tables import read_table
from saucepan.formats.decoding import decode
from saucepan.formats.json_lines import located, numbered_lines
from saucepan.inputs.outcomes import answer_in_row, gold_in_cell, named_answers
from saucepan.inputs.schemas import UnparsedOutcome, answer_text, is_structured

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".gz")
_TABLE_SUFFIXES = (".csv", ".tsv")
# A table may give each option a column of its own: "A", "choice_b", "Option C".
_OPTION_COLUMN = re.compile(r"(?:(?:choice|option)[ _]?)?([a-j])")


class _Line(Struct):
    question: Annotated[str, Meta(pattern=r"\S")]
    gold: Raw
    id: ShortText | int | None = None
    group: ShortText | int | None = None
    choices: Any = None


class Question(NamedTuple):
    """`text` ends with the question's choices, if it has any. With `has_letters`, an answer is a choice's letter."""

    text: str
    id: str = ""
    group: str | None = None
    gold: object = None
    has_letters: bool = False


class QuestionFile(NamedTuple):
    questions: list[Question]
    ignored_columns: list[str]


def read_questions(path: Path, options: ReadingOptions, numeric: NumericGold | None = None) -> QuestionFile:
    """Read and check every question. One with no `id` is named by its text, so that resuming survives other edits."""
    questions: dict[str, Question] = {}
    repeats, columns = Counter[str](), dict[str, Any]()
    for place, content in _table_lines(path, options) if _is_table(path) else numbered_lines(path):
        with located(place):
            line = decode(content, _Line)
            columns |= decode(content, dict[str, Raw])
            question = _question(line, options, numeric)
            spelling = " ".join(unicodedata.normalize("NFC", question.text).split())
            digest = hashlib.sha256(spelling.encode()).hexdigest()[:12]
            repeats[digest] += 1
            id = f"{digest}-{repeats[digest]}" if line.id is None else str(line.id)
            if id in questions:
                raise invalid("id", f"{id} is that of an earlier question")
            questions[id] = question._replace(id=id, group=digest if line.group is None else str(line.group))
    if not questions:
        raise Invalid(f'{path} has no questions; write one a line, as {{"question": "…", "gold": "…"}}, or as CSV')
    return QuestionFile(list(questions.values()), [name for name in columns if name not in _Line.__struct_fields__])


def _question(line: _Line, options: ReadingOptions, numeric: NumericGold | None) -> Question:
    text, gold = line.question, answer_text(line.gold, "gold", structured=True) or ""
    structured, has_letters = is_structured(line.gold), False
    if line.choices is not None:
        choices = read_choices(line.choices)
        position, structured = gold_position(gold, choices, numeric), False
        has_letters = options.answer_kind in ("auto", "choice") and not options.answer_options
        marks = [f"({letter})" if has_letters else "-" for letter in LETTERS]
        text = "\n".join([text, *(f"{mark} {choice}" for mark, choice in zip(marks, choices, strict=False))])
        gold = LETTERS[position] if has_letters else choices[position]
    named_answers(UnparsedOutcome(gold, True, True, structured=structured), options)
    return Question(text, gold=Raw(gold) if structured else gold, has_letters=has_letters)


def _is_table(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in _JSON_SUFFIXES + _TABLE_SUFFIXES:
        return suffix in _TABLE_SUFFIXES
    # A pipe can be read only once, so it is taken for JSON Lines.
    return path.is_file() and not next((line for _, line in numbered_lines(path)), b"{").startswith(b"{")


def _table_lines(path: Path, options: ReadingOptions) -> Iterator[tuple[str, bytes]]:
    """Yield each row as the JSON line that says the same."""
    table = read_table(path, ("question", "gold"))
    lettered = {match[1].upper(): match[0] for match in map(_OPTION_COLUMN.fullmatch, table.columns) if match}
    has_option_columns = "choices" not in table.columns and lettered.keys() >= {"A", "B"}
    for row in table.without_totals():
        with located(row.place):
            row.check_width()
        fields: dict[str, object] = {
            name: cell for name, cell in row.cells.items() if cell or name not in _Line.__struct_fields__
        }
        if has_option_columns:
            cells = {letter: fields.pop(name) for letter, name in lettered.items()}
            fields["choices"] = {letter: cell for letter, cell in cells.items() if cell} or None
        if "gold" in fields:
            with located(row.place):
                # With choices, the gold is compared with them as it is written.
                cell = row.cells["gold"] if fields.get("choices") else answer_in_row(row, "gold", options)
            fields["gold"] = gold_in_cell(cell, options)
        yield row.place, msgspec.json.encode(fields)
