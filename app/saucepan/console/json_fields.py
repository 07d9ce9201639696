"""A JSON answer field by field: which fields the agents dispute, and the answer that a reviewer's corrections make.

Each field's inputs are named by its path as JSON, after a prefix: `value:` for the radio buttons with the agents'
values, and `text:` or `json:` for the box in which to type another.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from saucepan.answers import json_values
from saucepan.answers.json_values import Path
from saucepan.core.settings import Settings
from saucepan.errors import Invalid

_ABSENT = object()


class Value(NamedTuple):
    """One value of a field, as JSON, or "" where the field is left out. `agents` counts those in the deciding round."""

    json: str
    agents: int


class JsonField(NamedTuple):
    """A field with its `values`, in the order of the answers. `by_vote` has each one's value, as `Value.json` does."""

    name: str
    path: str
    values: list[Value]
    by_vote: dict[str, str]
    # The declared options that this field could have, and no answer gave it, as JSON.
    other_options: list[str]

    @property
    def disputed(self) -> bool:
        return sum(value.agents > 0 for value in self.values) > 1

    @property
    def is_text(self) -> bool:
        return all(value.json.startswith('"') for value in self.values if value.json)


def fields_of(settings: Settings, answers: Mapping[str, str], counts: Mapping[str, int]) -> list[JsonField]:
    """Return the fields of these answers, given by key, or none if they are not all objects or all tool calls."""
    if settings.answer_kind != "json" or not answers:
        return []
    loaded = [json_values.load(text) for text in answers.values()]
    if all(map(json_values.is_calls, loaded)):
        loaded = _paired(loaded)
    options = [json_values.canonical(option) for option in settings.answer_options or ()]
    fields = []
    for path, values in _split(loaded, ()):
        if not path:
            return []
        written = ["" if value is _ABSENT else json_values.canonical(value) for value in values]
        distinct: dict[str, Value] = {}
        for vote, value, text in zip(answers, values, written, strict=True):
            key = text and json_values.key_of(value)
            first = distinct.get(key, Value(text, 0))
            distinct[key] = Value(first.json, first.agents + counts.get(vote, 0))
        others = [option for option in options if option not in written] if set(options) & set(written) else []
        by_vote = dict(zip(answers, written, strict=True))
        fields.append(JsonField(_name(path, loaded), json.dumps(path), list(distinct.values()), by_vote, others))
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
            return json_values.canonical([{"arguments": {}} | call for call in answer.values() if "name" in call])
        return json_values.canonical(answer)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Invalid("the form's fields do not make one JSON value; load the page again") from None


def _paired(answers: list[list[Any]]) -> list[dict[int, Any]]:
    """Number each answer's tool calls, so that the calls that are most alike have the same number in all answers."""
    known: list[tuple[str, set[tuple[Path, str]]]] = []
    numbered = []
    for calls in answers:
        own = [(call["name"], _argument_words(call)) for call in calls]
        likeness = {
            (place, number): (name == other_name, sum(len(word) for _, word in words & other_words))
            for place, (name, words) in enumerate(own)
            for number, (other_name, other_words) in enumerate(known)
        }
        unpaired, paired = dict(enumerate(calls)), dict[int, Any]()
        for place, number in sorted(likeness, key=likeness.__getitem__, reverse=True):
            if place in unpaired and number not in paired:
                paired[number] = unpaired.pop(place)
        for place, call in unpaired.items():
            paired[len(known)] = call
            known.append(own[place])
        numbered.append(dict(sorted(paired.items())))
    return numbered


def _argument_words(call: dict[str, Any]) -> set[tuple[Path, str]]:
    leaves = json_values.leaves(call["arguments"])
    return {(path, word) for path, leaf in leaves for word in re.findall(r"\w+", str(leaf).casefold())}


def _split(values: list[Any], path: Path) -> Iterator[tuple[Path, list[Any]]]:
    """Yield each path at which the answers can no longer all be taken apart alike, with each answer's value there."""
    present = [value for value in values if value is not _ABSENT]
    if not all(isinstance(value, dict) for value in present) or not any(present):
        yield path, values
        return
    is_call = len(path) == 1 and isinstance(path[0], int)
    for name in ("name", "arguments") if is_call else dict.fromkeys(name for value in present for name in value):
        yield from _split([value if value is _ABSENT else value.get(name, _ABSENT) for value in values], (*path, name))


def _name(path: Path, answers: list[Any]) -> str:
    """Return a path as `answer_fields` spells it. One of several tool calls is named by its number."""
    if not isinstance(path[0], int):
        return ".".join(map(str, path))
    name = "tool" if path[1] == "name" else ".".join(map(str, path[2:])) or "arguments"
    return f"call {path[0] + 1}: {name}" if max(map(len, answers)) > 1 else name
