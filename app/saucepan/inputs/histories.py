"""A history in a CSV file, as the lines of a debate log: a row for each question, and a column for each agent."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from saucepan.core.digests import digest
from saucepan.core.settings import Settings
from saucepan.errors import Invalid
from saucepan.formats.csv_tables import Row, read_table
from saucepan.formats.json_lines import located, numbered_lines
from saucepan.inputs.outcomes import answer_in_row, gold_in_cell

_OWN_COLUMNS = ("gold", "id", "group", "segment", "question")


def log_or_history(path: Path, agents: str | None, settings: Settings) -> Iterator[tuple[str, bytes]]:
    """Yield each debate of a file with its place. With `agents`, which names columns, the file is a history."""
    if agents is not None:
        return _history_lines(path, _agent_names(agents), settings)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise Invalid(f"{path}: is a table, so name the columns that hold the agents' answers, as in --agents a,b,c")
    return numbered_lines(path)


def _agent_names(agents: str) -> list[str]:
    names = [name.strip() for name in agents.split(",")]
    columns = [name.casefold() for name in names]
    for column in columns:
        if not column or columns.count(column) > 1 or column in _OWN_COLUMNS:
            raise Invalid(f"--agents names each agent's column once, as in a,b,c; it cannot take {column!r}")
    return names


def _history_lines(path: Path, agents: Sequence[str], settings: Settings) -> Iterator[tuple[str, bytes]]:
    table = read_table(path, [*(name.casefold() for name in agents), "gold"])
    for number, row in enumerate(table.rows, 1):
        with located(row.place):
            row.check_width()
            line = _line(row, agents, settings)
        # The id depends on the row alone, so a history that has grown replays its earlier rows as the same sessions.
        yield row.place, msgspec.json.encode({"id": row.cells.get("id") or digest([number, line]), **line})


def _line(row: Row, agents: Sequence[str], settings: Settings) -> dict[str, Any]:
    own: dict[str, Any] = {"protocol": "panel", "agents": agents} if settings.is_panel else {}
    line: dict[str, Any] = {"settings": own, "rounds": [{"agents": [_agent(row, name, settings) for name in agents]}]}
    if gold := answer_in_row(row, "gold", settings.reading):
        line["gold"] = gold_in_cell(gold, settings.reading)
    if question := row.cells.get("question"):
        # Repeats of a question are not independent.
        line |= {"question": question, "group": digest(question)}
    if group := row.cells.get("group"):
        line["group"] = group
    if segment := row.cells.get("segment"):
        own["segment"] = segment
    return line


def _agent(row: Row, name: str, settings: Settings) -> dict[str, Any]:
    column = name.casefold()
    answer, confidence = answer_in_row(row, column, settings.reading), _number(row, f"{column}_confidence")
    return {
        "agent": name,
        **({"answer": answer} if answer else {"text": ""}),
        "model": row.cells.get(f"{column}_model") or None,
        "signals": None if confidence is None else {"confidence": confidence},
        "answer_logprob": _number(row, f"{column}_logprob"),
        "entropy": _number(row, f"{column}_entropy"),
        "cost": _number(row, f"{column}_cost"),
    }


def _number(row: Row, column: str) -> float | None:
    """Return the number in an optional column. A percentage is read as a share, and a dollar sign is ignored."""
    if not (cell := row.cells.get(column)):
        return None
    bare = cell.replace("−", "-").removeprefix("$").removesuffix("%").strip()
    try:
        # None of these numbers reaches the thousands, so a comma can only begin the decimals.
        number = float(bare.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Invalid(f'{column} has "{cell[:40]}", which is not a number; leave the cell empty if it is unknown')
    return number / 100 if cell.endswith("%") else number
