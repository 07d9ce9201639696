"""What spreadsheets do to a CSV file's cells: keeping text from being run or converted, and noticing where it was."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal, InvalidOperation

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_FORMULA = re.compile(r"[\t\r']|\s*[=+\-@＝＋－＠]")
# Numbers, dates, times and truth values, which a spreadsheet stores as such and saves in a spelling of its own.
_CONVERTED = re.compile(rf"(?=.*\d)(?:[\d\s.,:/%$€£()+\-eT]|{_MONTH}|[ap]m)+|true|false", re.IGNORECASE)
_SHORT_INTEGER = re.compile(r"0|[1-9]\d{0,10}")
_DATE = re.compile(rf"(?:\d{{1,4}}|{_MONTH})(?:[-/:. ]{{1,2}}(?:\d{{1,4}}|{_MONTH})){{1,5}}(?: [ap]m)?", re.IGNORECASE)
_ERROR = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A|ERROR!|#+)|Err:\d{3}")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
_MAX_CONVERTED_CHARS = 64
_DAY_ZERO = date(1899, 12, 30)


def as_text(cell: str) -> str:
    """Return the cell with a leading apostrophe if a spreadsheet would run it as a formula or change its spelling."""
    return f"'{cell}" if _FORMULA.match(cell) or (looks_numeric(cell) and not _SHORT_INTEGER.fullmatch(cell)) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`. An apostrophe that belongs to the text, as in 'tis, stays."""
    text = cell.removeprefix("'")
    return text if as_text(text) == cell or looks_numeric(text) or is_damaged(text) else cell


def looks_numeric(cell: str) -> bool:
    return len(cell) <= _MAX_CONVERTED_CHARS and _CONVERTED.fullmatch(cell) is not None


def is_damaged(cell: str) -> bool:
    """Return whether the cell is a formula's error, or a long number that was rounded."""
    return bool(_ERROR.fullmatch(cell) or _ROUNDED.fullmatch(cell))


def likely_original(cell: str, texts: Iterable[str]) -> str | None:
    """Return the first of `texts` that a spreadsheet could have turned into `cell`, as it turns 007 into 7."""
    number = _number(cell)
    for text in filter(looks_numeric, texts):
        if number is not None and number in (_number(text), _serial_number(text)):
            return text
        # A day such as 1/2 gains a year or a month's name, and a date is saved in the local order.
        if number is None and _DATE.fullmatch(cell) and _DATE.fullmatch(text) and _is_same_day(text, cell):
            return text
    return None


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text.replace(",", "."))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _serial_number(text: str) -> int | None:
    """Return the number that a spreadsheet stores for an ISO date, and saves if the cell loses its format."""
    try:
        return (date.fromisoformat(text) - _DAY_ZERO).days
    except ValueError:
        return None


def _is_same_day(text: str, cell: str) -> bool:
    typed, saved = _date_parts(text), _date_parts(cell)
    is_full_date = len(saved) > 2 or re.search(_MONTH, cell, re.IGNORECASE) is not None
    has_other_layout = re.sub(r"\d", "0", text) != re.sub(r"\d", "0", cell)
    return is_full_date and has_other_layout and set(typed) <= set(saved)


def _date_parts(text: str) -> list[int]:
    """Return a date's numbers, with a month's name as its number and a year as its last two digits."""
    parts = re.findall(rf"\d+|{_MONTH}", text.lower())
    return [int(part) % 100 if part.isdecimal() else _MONTHS.index(part[:3]) + 1 for part in parts]
