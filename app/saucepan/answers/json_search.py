"""Finding the JSON value in a reply."""

import re
from collections.abc import Sequence

from saucepan.answers import json_paths, json_values
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Found
from saucepan.core.limits import MAX_JSON_TEXT_CHARS

MOST_VALUES = 50

# In prose "[1]" is a citation, so a list of numbers must begin a line or follow a colon or a tag.
_OPENING = re.compile(
    r"""\{\s{0,200}(?:["'}]|\w{1,60}\s?:)|\[(?:\s{0,200}\[){0,40}\s{0,200}[{"']
    |(?:^|(?<=[:>`])|(?<=:\s)|(?<=\bis\s))\[(?=[\s\[]{0,200}(?:[-\d\]]|true|false|null))""",
    re.MULTILINE | re.VERBOSE,
)
# After these, a value may be only the arguments of a call in some format that we do not know.
_CALL = re.compile(r"(?i)(?<!final)(?<=[a-z])_[a-z]|\w\((?:\w+=)?\Z|=\s?\Z|\b(?:function|invoke|tool\b|action\b)")
_CITATION = re.compile(r"\[\d{1,3}\][ :(]")


def value_in(text: str, paths: Sequence[str] | None) -> Found | None:
    """Return the reply's one JSON value. With broken JSON, or values that differ in what counts, it has none."""
    if len(text) > MAX_JSON_TEXT_CHARS:
        return None
    whole = text.strip().removeprefix("\ufeff")
    whole = unwrap(whole) if whole.startswith("`") else whole
    if whole[:1] not in "{[" and json_values.end_of_value(whole, 0) == len(whole):
        return Found(whole, "field", text.find(whole))
    found: dict[str, Found] = {}
    position = 0
    for _ in range(MOST_VALUES):
        if (opening := _OPENING.search(text, position)) is None:
            return found.popitem()[1] if len(found) == 1 else None
        start = opening.start()
        if (end := json_values.end_of_value(text, start)) is None:
            if opening[0] == "[" and text[:start].strip("`json \n"):
                position = start + 1
                continue
            return None
        position = end
        if _CITATION.match(text, start):
            continue
        if end - start == len(whole):
            return Found(whole, "field", start)
        try:
            counted = json_paths.counted(json_values.load(text[start:end]), paths)
        except ValueError:
            return None
        if counted is not json_paths.MISSING:
            is_call = json_values.is_calls(counted if isinstance(counted, list) else [counted])
            is_whole = is_call or not _CALL.search(text, max(start - 100, 0), start)
            found[json_values.key_of(counted)] = Found(text[start:end], "field" if is_whole else "guess", start)
    return None
