"""JSON values: reading them strictly, and writing them in one spelling."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from saucepan.answers.texts import text_key
from saucepan.core.limits import MAX_JSON_ANSWER_DEPTH, MAX_JSON_TEXT_CHARS
from saucepan.core.settings import is_deeper_than
from saucepan.providers.tool_calls import ToolCall

# Numbers with a larger exponent are written with it.
MOST_ZEROS = 100

# The keys and indexes that lead to a value.
Path = tuple[str | int, ...]

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[-\w][\w.+-]*+', re.DOTALL)


def load(text: str) -> Any:
    """Return the value, with exact numbers. Raise `ValueError` if it is broken, repeats a key, or is past a limit."""
    if len(text) > MAX_JSON_TEXT_CHARS:
        raise ValueError("too long")
    try:
        value = _DECODER.decode(text)
    except (RecursionError, InvalidOperation) as error:
        raise ValueError("too deep or too large") from error
    if text.count("[") + text.count("{") > MAX_JSON_ANSWER_DEPTH and is_deeper_than(value, MAX_JSON_ANSWER_DEPTH):
        raise ValueError("too deep")
    return value


def end_of_value(text: str, start: int) -> int | None:
    """Return where the JSON value that begins at `start` ends, or None if it is broken."""
    try:
        return _DECODER.raw_decode(text, start)[1]
    except (ValueError, RecursionError, InvalidOperation):
        return None


def canonical(value: Any) -> str:
    """Return compact JSON with sorted keys, and each number and the parallel tool calls in one form."""
    return _write(value, str).encode(errors="replace").decode()


def key_of(value: Any) -> str:
    """Return a text that is equal for values that are the same answer."""
    return _write(value, text_key)


def calls_as_json(calls: Sequence[ToolCall]) -> str | None:
    """Return tool calls as a JSON list, or None if any has broken arguments."""
    written = []
    for call in calls:
        arguments = call.arguments.strip() or "{}"
        try:
            load(arguments)
        except ValueError:
            return None
        written.append(f'{{"name": {json.dumps(call.name, ensure_ascii=False)}, "arguments": {arguments}}}')
    return f"[{', '.join(written)}]"


def is_calls(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_call, value))


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each string, number, boolean and null, in the order in which they were written."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, (*path, key))
    else:
        yield path, value


def with_ranges(text: str) -> Any:
    """Return the value with each of its `leaves` replaced by where it starts and ends in the text, without quotes."""
    tokens = (token for token in _TOKEN.finditer(text) if not token[2])
    ranges = ((token.start() + 1, token.end() - 1) if token[1] else token.span() for token in tokens)

    def locate(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: locate(member) for key, member in value.items()}
        return [locate(member) for member in value] if isinstance(value, list) else next(ranges)

    return locate(load(text))


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"name", "arguments"} and isinstance(value["name"], str | tuple)


def _write(value: Any, string: Callable[[str], str]) -> str:
    if isinstance(value, dict):
        # A program acts on a call's arguments, so their strings compare exactly.
        string = str if _is_call(value) else string
        return "{" + ",".join(f"{_quote(key)}:{_write(value[key], string)}" for key in sorted(value)) + "}"
    if is_calls(value):
        return f"[{','.join(sorted(_write(call, string) for call in value))}]"
    if isinstance(value, list):
        return f"[{','.join(_write(member, string) for member in value)}]"
    if isinstance(value, Decimal):
        return _number(value)
    return _quote(string(value) if isinstance(value, str) else value)


def _number(value: Decimal) -> str:
    if not value:
        return "0"
    sign, digits, exponent = value.as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    power = int(exponent) + len(digits) - len(significant)
    written = f"{'-' * sign}{significant}e{power}"
    return written if abs(power) > MOST_ZEROS else f"{Decimal(written):f}"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


_quote = json.JSONEncoder(ensure_ascii=False).encode
_DECODER = json.JSONDecoder(
    parse_float=Decimal, parse_int=Decimal, parse_constant=_refuse, object_pairs_hook=_object, strict=False
)
