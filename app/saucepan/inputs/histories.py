"""A history in a CSV file, as the lines of a debate log: a row for each question, and a column for each agent."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from saucepan.core.digests import digest
from saucepan.core.profiles import Profile
from saucepan.core.settings import ReadingOptions
from saucepan.errors import Invalid
from saucepan.formats.csv_tables import Row, read_table
from saucepan.formats.json_lines import located, numbered_lines
from saucepan.inputs.outcomes import answer_in_row, gold_in_cell

_OWN_COLUMNS = ("gold", "id", "group", "segment", "question")
# How R, pandas and spreadsheets write a number that is unknown.
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan")

# Each agent's name, which is also its column's, and the model that it answered with if that is given.
Columns = Mapping[str, str | None]


def agent_columns(option: str | None) -> Columns:
    """Read the option `--agents`, such as `a,b=gpt-4o`."""
    columns: dict[str, str | None] = {}
    for entry in [] if option is None else option.split(","):
        name, _, model = map(str.strip, entry.partition("="))
        if name.casefold() in ("", *_OWN_COLUMNS, *map(str.casefold, columns)):
            raise Invalid(f"--agents names each agent's column once, as in a,b,c; it cannot take {name!r}")
        columns[name] = model or None
    return columns


def as_panel(profile: Profile, agents: Columns) -> Profile:
    """Return the profile for a history. Its agents answered alone, so they are a panel unless the profile differs."""
    if not agents or profile.protocol not in (UNSET, "panel"):
        return profile
    return replace(profile, protocol="panel", agents=profile.agents or tuple(agents))


def log_or_history(path: Path, agents: Columns, options: ReadingOptions) -> Iterator[tuple[str, bytes]]:
    """Yield each debate of a file with its place. The file is a history if `agents` are given."""
    if agents:
        return _history_lines(path, agents, options)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise Invalid(f"{path}: is a table, so name the columns that hold the agents' answers, as in --agents a,b,c")
    return numbered_lines(path)


def _history_lines(path: Path, agents: Columns, options: ReadingOptions) -> Iterator[tuple[str, bytes]]:
    table = read_table(path, [*(name.casefold() for name in agents), "gold"])
    for number, row in enumerate(table.without_totals(), 1):
        with located(row.place):
            row.check_width()
            if not any(_answer(row, name.casefold(), options) for name in (*agents, "gold")):
                continue  # It holds totals, units, or a question that nobody has been asked yet.
            line = _line(row, agents, options)
        # The id depends on the row alone, so a history that has grown replays its earlier rows as the same sessions.
        yield row.place, msgspec.json.encode({"id": row.cells.get("id") or digest([number, line]), **line})


def _line(row: Row, agents: Columns, options: ReadingOptions) -> dict[str, Any]:
    line: dict[str, Any] = {"rounds": [{"agents": [_agent(row, *agent, options) for agent in agents.items()]}]}
    if gold := _answer(row, "gold", options):
        line["gold"] = gold_in_cell(gold, options)
    if question := row.cells.get("question"):
        # Repeats of a question are not independent.
        line |= {"question": question, "group": digest(unicodedata.normalize("NFC", question))}
    if group := row.cells.get("group"):
        line["group"] = group
    if segment := row.cells.get("segment"):
        line["settings"] = {"segment": segment}
    return line


def _agent(row: Row, name: str, model: str | None, options: ReadingOptions) -> dict[str, Any]:
    answer, confidence = _answer(row, name.casefold(), options), _number(row, name, "confidence")
    return {
        "agent": name,
        **({"answer": answer} if answer else {"text": ""}),
        "model": _detail(row, name, "model") or model,
        "signals": None if confidence is None else {"confidence": confidence},
        "answer_logprob": _number(row, name, "logprob"),
        "entropy": _number(row, name, "entropy"),
        "cost": _number(row, name, "cost"),
    }


def _answer(row: Row, column: str, options: ReadingOptions) -> str:
    cell = answer_in_row(row, column, options)
    if cell == "NA" and not options.answer_options:
        raise Invalid(f'{column} has "NA"; leave the cell empty if it is missing, or list NA in `answer_options`')
    # A spreadsheet writes this where a lookup found no row.
    return "" if cell == "#N/A" else cell


def _detail(row: Row, agent: str, detail: str) -> str:
    """Return the cell in an agent's optional column, such as `gpt_cost`, "GPT Cost" or `gpt.cost`."""
    heading = re.compile(rf"{re.escape(agent.casefold())}[\W_]+{detail}")
    return next((cell for name, cell in row.cells.items() if heading.fullmatch(name)), "")


def _number(row: Row, agent: str, detail: str) -> float | None:
    """Return the number in an optional column. A percentage is read as a share, and a dollar sign is ignored."""
    if (cell := _detail(row, agent, detail)).casefold() in _UNKNOWN:
        return None
    bare = cell.replace("−", "-").removeprefix("$").removesuffix("%").strip()
    try:
        # None of these numbers reaches the thousands, so a comma can only begin the decimals.
        number = float(bare.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Invalid(f'{agent}_{detail} has "{cell[:40]}", which is not a number; leave it empty if it is unknown')
    return number / 100 if cell.endswith("%") else number
