"""The options of a multiple-choice question, and which of them its gold answer names."""

import ast
import re
import string
from enum import StrEnum

from saucepan.errors import invalid

LETTERS = string.ascii_uppercase[:10]


class NumericGold(StrEnum):
    """What a number means as the gold answer of a question with choices."""

    FROM_0 = "from-0"
    FROM_1 = "from-1"
    TEXT = "text"


def read_choices(value: object) -> list[str]:
    """Return the options' wordings, from a list, an object from letter to wording, or a spreadsheet's cell."""
    if isinstance(value, str):
        value = _split_cell(value)
    if isinstance(value, dict) and "".join(sorted(map(str, value))).upper() == LETTERS[: len(value)]:
        value = [value[letter] for letter in sorted(value)]
    if not isinstance(value, list) or not all(isinstance(each, str | int | float) for each in value):
        raise invalid("choices", 'must be a list of options, or an object such as {"A": "…", "B": "…"}')
    choices = [str(each).strip() for each in value]
    if not 2 <= len(choices) <= len(LETTERS) or not all(choices):
        raise invalid("choices", f"must have 2 to {len(LETTERS)} options, none blank; in one cell, separate them by |")
    labels = [re.match(rf"\(?{letter}[.):]\s+", each, re.I) for letter, each in zip(LETTERS, choices, strict=False)]
    return [label.string[label.end() :] for label in labels if label] if all(labels) else choices


def _split_cell(cell: str) -> object:
    if not cell.startswith(("[", "{")):
        separator = next((each for each in "\n|;" if each in cell), "|")
        return cell.strip(separator).split(separator)
    try:
        # This reads JSON's lists, and also those that pandas writes.
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def gold_position(gold: str, choices: list[str], numeric: NumericGold | None) -> int:
    """Return the position of the option that `gold` names: by its letter, its wording or its number."""
    by_wording = {at for at, choice in enumerate(choices) if _fold(choice) == _fold(gold)}
    positions = set(by_wording)
    if letter := re.fullmatch(r"\(?([A-Ja-j])(?:[.):]\s*(.*))?", gold.strip()):
        at = LETTERS.index(letter[1].upper())
        if at < len(choices) and _fold(letter[2] or choices[at]) == _fold(choices[at]):
            positions.add(at)
    elif number := re.fullmatch(r"(\d{1,2})(?:\.0)?", gold.strip()):
        if numeric is None and int(number[1]) <= len(choices):
            raise invalid(
                "gold",
                f"is the number {gold}, which beside choices may count from 0 or from 1, or be an option's wording. "
                "Say which with --numeric-gold from-0, from-1 or text, or give the option's letter",
            )
        if numeric in (NumericGold.FROM_0, NumericGold.FROM_1):
            positions = {int(number[1]) - (numeric == NumericGold.FROM_1)}.intersection(range(len(choices)))
    if len(positions) != 1:
        fault = "names several of the choices" if positions else "is none of the choices"
        raise invalid("gold", f'"{gold[:40]}" {fault}; give a letter from A to {LETTERS[len(choices) - 1]}')
    return positions.pop()


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())
