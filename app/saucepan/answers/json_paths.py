"""The parts of a JSON value that the dotted paths of `answer_fields` lead to."""

from collections.abc import Iterator, Sequence
from typing import Any

from saucepan.answers.json_values import is_calls

# Unlike None, which is JSON's null, this says that a path leads nowhere.
MISSING: Any = object()


def counted(value: Any, paths: Sequence[str] | None) -> Any:
    """Return the value with only the fields that count, or `MISSING` if it has none of them."""
    if not paths:
        return value
    if not is_calls(value):
        return select(value, paths)
    arguments = select([call["arguments"] for call in value], paths, by_index=False)
    if arguments is MISSING:
        return MISSING
    return [{"name": call["name"], "arguments": own} for call, own in zip(value, arguments, strict=True)]


def select(value: Any, paths: Sequence[str], *, by_index: bool = True) -> Any:
    """Return the value with only what the paths lead to. In a list, a number picks a member and a name is in each."""
    if isinstance(value, list):
        if not (by_index and any(path.partition(".")[0].isdecimal() for path in paths)):
            members = [select(member, paths) for member in value]
            is_missing = bool(members) and all(member is MISSING for member in members)
            return MISSING if is_missing else [{} if member is MISSING else member for member in members]
        names = [path for path in paths if not path.partition(".")[0].isdecimal()]
        paths = [*paths, *(f"{index}.{name}" for index in range(len(value)) for name in names)]
        value = {str(index): member for index, member in enumerate(value)}
    if not isinstance(value, dict):
        return MISSING
    selected = {}
    for key, member in value.items():
        if key in paths:
            selected[key] = member
        elif inner := [path[len(key) + 1 :] for path in paths if path.startswith(f"{key}.")]:
            selected[key] = select(member, inner)
    return {key: member for key, member in selected.items() if member is not MISSING} or MISSING


def all_paths(value: Any, prefix: str = "") -> Iterator[str]:
    """Yield the path of each field of an object, or of the objects in a list. A list inside one is a single field."""
    if isinstance(value, list) and not prefix:
        for member in value:
            yield from all_paths(member)
    elif isinstance(value, dict) and value:
        for key, member in value.items():
            yield from all_paths(member, f"{prefix}{key}.")
    elif prefix:
        yield prefix[:-1]
