"""Decoding JSON to typed values. Bare NaN and Infinity, and half a surrogate pair, are accepted: logprobs have them."""

import codecs
import functools
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np

from saucepan.core.filter import Protocol
from saucepan.core.settings import AnswerKind, Uncalibrated
from saucepan.errors import Invalid, invalid
from saucepan.verdict import EntropySource, FoundBy

T = TypeVar("T")
Bytes = bytes | bytearray | memoryview

# The default of a raw field: empty, and so false. As a plain default, it could not be written in a schema.
# Every chunk of a stream has dozens of such fields, so they share one value.
ABSENT: Any = msgspec.field(default_factory=itertools.repeat(msgspec.Raw()).__next__)

# Stands in for a bare NaN or Infinity. A logprob this low is dropped, and no field of ours accepts it.
NOT_FINITE = b"-9.87654e303"

_CONSTANT = re.compile(rb"-Infinity|Infinity|NaN")
_SURROGATE = re.compile(rb"\\u[dD](?:[89abAB]\w\w(\\u[dD][c-fC-F]\w\w)?|[c-fC-F]\w\w)")
_FIELD = re.compile(r"Object (contains unknown|missing required) field `(.*)`", re.DOTALL)
_ENUMS = {
    "protocol": Protocol,
    "answer_kind": AnswerKind,
    "uncalibrated": Uncalibrated,
    "entropy_source": EntropySource,
    "found_by": FoundBy,
}

_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = functools.cache(msgspec.json.Decoder)


def decode(data: Bytes, kind: type[T]) -> T:
    """Decode a whole document, or raise `Invalid` with a pointer to the fault."""
    if data[:3] == codecs.BOM_UTF8:
        data = data[3:]
    value: T
    repaired = None
    try:
        try:
            value = _decoder(kind).decode(data)
        except msgspec.DecodeError as error:
            if isinstance(error, msgspec.ValidationError) or (repaired := _repair(data)) is None:
                raise
            value = _decoder(kind).decode(repaired)
    except msgspec.ValidationError as error:
        explained = explain(error)
        if repaired and NOT_FINITE in repaired and "`float` >" in explained.detail:
            explained = Invalid(
                f"{explained.detail}, and only logprobs may be NaN or Infinity", pointer=explained.pointer
            )
        raise explained from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Invalid(f"not valid JSON in UTF-8: {error}", code="malformed_json", pointer="") from None
    except RecursionError:
        raise Invalid("the JSON is nested too deeply", code="malformed_json", pointer="") from None
    return value


def decode_part(raw: msgspec.Raw, kind: Any, path: str) -> Any:
    """Decode a part of a document that was kept as raw JSON. `path` locates it in errors."""
    try:
        return _decoder(kind).decode(raw)
    except msgspec.ValidationError as error:
        raise explain(error, path) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise invalid(path, "is not UTF-8, or is nested too deeply") from None


def convert(values: object, kind: type[T], path: str = "") -> T:
    """Validate Python values as if they had come as JSON."""
    try:
        # Through `json`, since msgspec would write NaN as null, and a null minimum is no minimum.
        return decode(json.dumps(msgspec.to_builtins(values, enc_hook=_plain)).encode(), kind)
    except (TypeError, RecursionError) as error:
        raise invalid(path or "value", f"cannot be written as JSON: {error}") from None
    except Invalid as error:
        if path and error.pointer:
            raise Invalid(f"{path}.{error.detail}", pointer=f"/{path}{error.pointer}") from None
        raise


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"it holds a {type(value).__name__}")


def explain(error: msgspec.ValidationError, root: str = "") -> Invalid:
    complaint, marker, path = str(error).rpartition(" - at `$")
    if not marker:
        complaint, path = path, ""
    path = (root + path.rstrip("`").partition("[...]")[0]).lstrip(".")
    pointer = invalid(path, "").pointer if path else ""
    if field := _FIELD.fullmatch(complaint):
        name = field[2][:100]
        problem = "is required" if field[1].startswith("missing") else "is not a known field"
        escaped = name.replace("~", "~0").replace("/", "~1")
        return Invalid(f"{path}{'.' * bool(path)}{name} {problem}", pointer=f"{pointer}/{escaped}")
    if values := get_args(_ENUMS.get(path.rpartition(".")[2])):
        return invalid(path, f"must be one of {', '.join(values)}")
    if complaint.startswith(("Invalid enum value", "Invalid value")):
        # The rest repeats the value, which may be a reply's text or a key that was put in the wrong field.
        complaint = "its value is not one of those allowed"
    complaint = complaint[:1].lower() + complaint[1:300].removesuffix("(?!\\\\n)'")
    return Invalid(f"{path or 'the document'} is invalid: {complaint}", pointer=pointer)


def _repair(data: Bytes) -> bytearray | None:
    """Replace bare NaN and Infinity, and halves of surrogate pairs. None if there are neither."""
    repaired, view, position = bytearray(), memoryview(data), 0
    for start, end, replacement in sorted(_faults(data)):
        repaired += view[position:start]
        repaired += replacement
        position = end
    if not position:
        return None
    repaired += view[position:]
    return repaired


def _faults(data: Bytes) -> Iterator[tuple[int, int, bytes]]:
    # With escaped backslashes and quotes blanked, a place is in a string if an odd number of quotes precede it.
    masked = bytes(data).replace(b"\\\\", b"__").replace(b'\\"', b"__")
    for match in _SURROGATE.finditer(masked):
        if not match[1]:
            yield match.start(), match.end(), rb"\ufffd"
    if b"Infinity" not in masked and b"NaN" not in masked:
        return
    quotes = position = 0
    for match in _CONSTANT.finditer(masked):
        start, end = match.span()
        quotes += masked.count(b'"', position, start)
        position = end
        if quotes % 2 == 0:
            yield start, end, NOT_FINITE
