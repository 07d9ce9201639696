"""CSV files as spreadsheets save them: with commas, semicolons or tabs, a title above the header, and empty rows."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from saucepan.errors import Invalid
from saucepan.formats.spreadsheet import looks_numeric

DELIMITERS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 50

# One mark before three digits, which either groups thousands or begins the decimals.
_AMBIGUOUS_NUMBER = re.compile(r"(?<![\d.,])([1-9]\d{0,2})[.,](\d{3})(?![.,]?\d)")
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d+")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)

# The module's own limit is 131,072 characters a cell. Our callers have limits of their own, and name them.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    """`place` is `file:line`, and `cells` has a value for every column. `overflow` holds what is in no column."""

    place: str
    cells: dict[str, str]
    overflow: list[str]
    # The columns whose numbers may have a decimal comma, and a point between thousands.
    decimal_comma: Collection[str] = ()

    def with_decimal_point(self, column: str) -> str:
        """Return a cell that may hold a number, with a decimal point. A number with two readings raises `Invalid`."""
        cell = self.cells[column]
        # An apostrophe marks a cell as text, which no spreadsheet has formatted.
        if column not in self.decimal_comma or cell.startswith("'"):
            return cell
        if number := _AMBIGUOUS_NUMBER.search(cell):
            whole, decimal = "".join(number.groups()), ".".join(number.groups())
            raise Invalid(
                f'{column} has "{number[0]}", which in this file may mean {whole} or {decimal}; '
                f"write {whole}, or {decimal}0 with a fourth decimal"
            )
        return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell

    def check_width(self) -> None:
        if self.overflow:
            raise Invalid(
                f'has "{self.overflow[0][:40]}" under no heading; name that column, or put quotes around a cell that '
                "contains the separator"
            )


class Table(NamedTuple):
    """The names of the columns are in lower case."""

    columns: list[str]
    rows: list[Row]

    def without_totals(self) -> list[Row]:
        """Return the rows, without a last one that has only "Total" or "Sum" followed by numbers."""
        cells = [cell for row in self.rows[-1:] for cell in row.cells.values() if cell]
        has_totals = cells and _TOTAL.fullmatch(cells[0]) and all(map(looks_numeric, cells[1:]))
        return self.rows[:-1] if has_totals else self.rows


def read_table(path: Path, required: Collection[str]) -> Table:
    """Return the rows that are not empty. The header is the first row that names all the `required` columns."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f'{path}: is not UTF-8 text; save it as "CSV UTF-8"') from None
    lines = io.StringIO(text).readlines()
    number, delimiter, names = _find_header(lines, required)
    columns = [name for name in names if name]
    if missing := [name for name in required if name not in columns]:
        found = f"; line {number} has {', '.join(columns)[:300]}" if len(missing) < len(required) else ""
        raise Invalid(f"{path}: has no header row with a column named {' or '.join(missing)}{found}")
    if repeated := next((name for name in required if columns.count(name) > 1), None):
        raise Invalid(f"{path}:{number}: has two columns named {repeated}")
    rows = list(_rows(path, lines, number, delimiter, names))
    # Spreadsheets separate cells with semicolons in the countries that write a decimal comma.
    decimal_comma = {name for name in columns if delimiter == ";" or any(_has_decimal_comma(row, name) for row in rows)}
    return Table(columns, [row._replace(decimal_comma=decimal_comma) for row in rows])


def _has_decimal_comma(row: Row, column: str) -> bool:
    return bool(_DECIMAL_COMMA.fullmatch(row.cells[column])) and not _AMBIGUOUS_NUMBER.search(row.cells[column])


def _find_header(lines: list[str], required: Collection[str]) -> tuple[int, str, list[str]]:
    """Return the line number, the delimiter and the names of the first row that has the most required columns."""
    rows = [(0, DELIMITERS[0], list[str]())]
    for (number, line), delimiter in itertools.product(enumerate(lines[:MAX_ROWS_ABOVE_HEADER], 1), DELIMITERS):
        with contextlib.suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            rows.append((number, delimiter, _names(cells)))
    return max(rows, key=lambda row: len(set(required).intersection(row[2])))


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _rows(path: Path, lines: list[str], header_line: int, delimiter: str, names: list[str]) -> Iterator[Row]:
    # Strict reading refuses a quote that is never closed, which would swallow the rows after it.
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"{path}:{header_line + 1}"
    try:
        for cells in reader:
            named = list(itertools.zip_longest(names, map(str.strip, cells), fillvalue=""))
            if any(cell for _, cell in named) and _names(cells) != names:
                overflow = [cell for name, cell in named[_first_named(names) :] if cell and not name]
                yield Row(place, {name: cell for name, cell in named if name}, overflow)
            place = f"{path}:{header_line + reader.line_num + 1}"
    except csv.Error as error:
        raise Invalid(f"{place}: is not valid CSV ({error}); a quote inside a cell must be doubled") from None


def _first_named(names: list[str]) -> int:
    """Unnamed columns on the left hold row numbers, such as the index that pandas writes."""
    return next(position for position, name in enumerate(names) if name)
