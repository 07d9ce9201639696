"""A JSON answer field by field: which fields the agents dispute, and the answer that a reviewer's corrections make.

Each field's inputs are named by its path as JSON, after a prefix: `value:` for the radio buttons with the agents'
values, and `text:` or `json:` for the box in which to type another.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from saucepan.answers import json_values
from saucepan.answers.json_values import Path
from saucepan.core.records import Session
from saucepan.errors import Invalid

_ABSENT = object()


class Value(NamedTuple):
    """One value of a field, as JSON, or "" where the field is left out. `agents` counts those in the deciding round."""

    json: str
    agents: int


class JsonField(NamedTuple):
    """A field with its `values`, the leader's first. `by_vote` has each vote's value, as `Value.json` does."""

    name: str
    path: str
    values: list[Value]
    by_vote: dict[str, str]

    @property
    def disputed(self) -> bool:
        return sum(value.agents > 0 for value in self.values) > 1

    @property
    def is_text(self) -> bool:
        return all(value.json.startswith('"') for value in self.values if value.json)


def fields_of(session: Session, votes: list[str], counts: Mapping[str, int]) -> list[JsonField]:
    """Return the fields of these votes, leader first, or none if the answers are not objects or tool calls."""
    if session.settings.answer_kind != "json" or not votes:
        return []
    answers = [json_values.load(session.spellings[vote]) for vote in votes]
    fields = []
    for path, values in _split(answers, ()):
        if not path:
            return []
        written = ["" if value is _ABSENT else json_values.canonical(value) for value in values]
        distinct: dict[str, Value] = {}
        for vote, value, text in zip(votes, values, written, strict=True):
            key = text and json_values.key_of(value)
            first = distinct.get(key, Value(text, 0))
            distinct[key] = Value(first.json, first.agents + counts.get(vote, 0))
        by_vote = dict(zip(votes, written, strict=True))
        fields.append(JsonField(_name(path, answers[0]), json.dumps(path), list(distinct.values()), by_vote))
    return fields


def has_typed_value(form: Mapping[str, str]) -> bool:
    return any(name.startswith(("text:", "json:")) for name in form)


def assemble(form: Mapping[str, str]) -> str:
    """Return the JSON answer that a form's fields make. A typed value takes the place of the one that is selected."""
    values: dict[str, Any] = {}
    try:
        for prefix, read in (("value:", json_values.load), ("text:", str), ("json:", json_values.load)):
            values |= {name.removeprefix(prefix): read(text) for name, text in form.items() if name.startswith(prefix)}
    except ValueError:
        raise Invalid('a field\'s value is not valid JSON; type one such as 12.5, true, "text" or ["a", "b"]') from None
    answer: dict[str | int, Any] = {}
    try:
        for path, value in values.items():
            *parents, last = msgspec.json.decode(path, type=list[str | int])
            parent = answer
            for step in parents:
                parent = parent.setdefault(step, {})
            parent[last] = value
        if any(isinstance(step, int) for step in answer):
            return json_values.canonical([{"arguments": {}} | call for call in answer.values()])
        return json_values.canonical(answer)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Invalid("the form's fields do not make one JSON value; load the page again") from None


def _split(values: list[Any], path: Path) -> Iterator[tuple[Path, list[Any]]]:
    """Yield each path at which the answers can no longer all be taken apart alike, with each answer's value there."""
    present = [value for value in values if value is not _ABSENT]
    if all(isinstance(value, dict) for value in present) and any(present):
        names = list(dict.fromkeys(name for value in present for name in value))
        if len(path) == 1 and isinstance(path[0], int):
            names = ["name", "arguments"]
        for name in names:
            yield from _split(
                [value if value is _ABSENT else value.get(name, _ABSENT) for value in values], (*path, name)
            )
    elif not path and all(json_values.is_calls(value) and len(value) == len(values[0]) for value in values):
        for index in range(len(values[0])):
            yield from _split([value[index] for value in values], (index,))
    else:
        yield path, values


def _name(path: Path, leader: Any) -> str:
    """Return a path as `answer_fields` spells it. One of several tool calls is named by its number."""
    if not isinstance(path[0], int):
        return ".".join(map(str, path))
    name = "tool" if path[1] == "name" else ".".join(map(str, path[2:])) or "arguments"
    return f"call {path[0] + 1}: {name}" if len(leader) > 1 else name
