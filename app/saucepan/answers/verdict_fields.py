"""The verdict in a JSON object or a tool call, where no `answer_fields` say which field that is.

Objects are scanned leniently, since models also write Python's quotes, leave LaTeX unescaped, and get cut off.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from saucepan.answers import json_values, non_answers
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue, Identity
from saucepan.providers.tool_calls import ToolCall

MOST_NESTING = 4

# Names are compared in lower case without separators. The first that an object has is its verdict.
_VERDICTS = """
finalverdict verdict finaldecision decision finalanswer finalsolution judgment judgement winner grade pass passed
iscorrect correct answer answers choice selectedoption option label classification category class sentiment vote
prediction rating finalscore overallscore score result output antwort réponse respuesta resposta ответ 答案
"""
_RANK = {name: rank for rank, name in enumerate(_VERDICTS.split())}
_SCORES = ("rating", "finalscore", "overallscore", "score")
# Fields that explain a verdict, or say how sure it is, and are no part of it.
COMMENTARY = re.compile(
    r"reason|rationale|explanation|explain|justif|thought|thinking|analysis|confiden|certainty|probability|comment"
    r"|notes?\Z|evidence|feedback|critique|summary|citation|sources\Z|quote|steps|\Awork|\Awhy|\Aquestion|scratch"
    r"|because|basis|\Adetails?\Z|assessment|observation|reflection|remark|begründung|raison|razón|motivo|理由|解释"
)
_REPORTING_TOOL = re.compile(
    r"answer|final|decide|decision|verdict|submit|respon[ds]|result|output|record|report|judg|grade|rate|rating|score"
    r"|classif|label|vote|evaluat|finish|json|choose|choice|select|extract|format|review|assess",
    re.IGNORECASE,
)
_ERROR_FIELDS = {"error", "type", "code", "message", "detail", "details", "status", "success", "ok", "request_id"}
_OPENING = re.compile(r"""\{\s{0,40}(?:"[^"\n]{1,60}"|'[^'\n]{1,60}')\s{0,4}:""")
_TOKEN = re.compile(r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\\n]++|\\.|(?<=\w)'(?=\w))*+'?|[{}\[\]:,]""", re.DOTALL)
_LATEX_ESCAPE = re.compile(r"(?<!\\)\\(?=frac|boxed|text|times|theta|beta|binom|right|tan|neq)")


class Field(NamedTuple):
    """`value` is the text of the value as it was written, and `start` its offset."""

    name: str
    value: str
    start: int


class JsonObject(NamedTuple):
    start: int
    end: int
    # The fields whose values are complete.
    fields: list[Field]


def objects_in(text: str) -> Iterator[JsonObject]:
    """Yield the outermost objects in a text. One that is never closed runs to the end."""
    position = 0
    while opening := _OPENING.search(text, position):
        found = _scan(text, opening.start())
        position = found.end
        yield found


def whole_object(text: str) -> JsonObject | None:
    """Return the object that is all of the text."""
    found = _scan(text, 0) if _OPENING.match(text) else None
    return found if found and found.end == len(text) else None


def verdict(text: str, found: JsonObject, *, alone: bool, nesting: int = 0) -> Cue | None:
    """Return the object's verdict, or None if it has none.

    Other fields may be part of the answer, as an amount is of a refund. Unless the verdict is wanted `alone`, the cue
    then holds the whole object.
    """
    counted = _counted(found.fields)
    named = [field for field in counted if field.name in _RANK]
    if not named and not (alone and len(counted) == 1):
        return None
    field = min(named or counted, key=lambda field: _RANK.get(field.name, 0))
    cue = _value(field)
    others = [other for other in counted if other is not field]
    if len(others) == 1 and others[0].name in ("unit", "units", "currency") and re.fullmatch(r"[-\d.,]+", cue.text):
        return cue._replace(text=f"{cue.text} {_value(others[0]).text}".strip())
    if others and not alone and cue.text:
        return Cue("field", text[found.start : found.end], found.start)
    if field.value.startswith("{") and nesting < MOST_NESTING and _OPENING.match(text, field.start):
        return verdict(text, _scan(text, field.start), alone=alone, nesting=nesting + 1) or cue
    return cue


def identify(text: str) -> Identity | None:
    """Read a JSON object or list, without the fields that only explain its verdict."""
    if (value := _structure(text)) is None:
        return None
    if (found := whole_object(unwrap(text))) and any(field.name in _RANK for field in found.fields):
        counted = {field.name for field in _counted(found.fields)}
        value = {name: member for name, member in value.items() if _plain_name(name) in counted} or value
    return Identity(json_values.key_of(value), json_values.canonical(value))


def is_non_answer(text: str, declared: Sequence[str] | None) -> bool:
    """Return whether an answer that may be JSON or words is no answer."""
    value = _structure(text)
    return non_answers.is_non_answer(text, declared) if value is None else is_empty_value(value, declared)


def is_empty_value(value: Any, declared: Sequence[str] | None) -> bool:
    """Return whether a JSON value only reports an error, declines, or has nothing but nulls."""
    if json_values.is_calls(value):
        names = (call["name"] for call in value)
        if declared and any(non_answers.is_declared(name, declared) for name in names):
            return True
        return any(_has_no_verdict(call["arguments"], declared) for call in value)
    if value == {} or _has_no_verdict(value, declared):
        return True
    if isinstance(value, dict) and value.get("error") and value.keys() <= _ERROR_FIELDS:
        return not isinstance(value["error"], bool) or len(value) > 1
    leaves = [leaf for _, leaf in json_values.leaves(value)]
    said = [leaf for leaf in leaves if leaf is not None and not (isinstance(leaf, str) and not leaf.strip())]
    return bool(leaves) and all(isinstance(leaf, str) and non_answers.declines(leaf, declared) for leaf in said)


def _has_no_verdict(value: Any, declared: Sequence[str] | None) -> bool:
    if not isinstance(value, dict):
        return False
    verdicts = {_RANK[name]: member for key, member in value.items() if (name := _plain_name(key)) in _RANK}
    best = verdicts[min(verdicts)] if verdicts else None
    return isinstance(best, str) and non_answers.is_non_answer(best, declared)


def _structure(text: str) -> Any:
    """Return the JSON object or list that is all of the text, or None."""
    if "{" not in text and "[" not in text:
        return None
    try:
        value = json_values.load(unwrap(text))
    except ValueError:
        return None
    return value if isinstance(value, dict | list) else None


def verdict_of_calls(calls: Sequence[ToolCall], *, alone: bool) -> Cue | None:
    """Return the verdict that a single tool call reports, if its name says that it is a report and not an action."""
    if len(calls) != 1 or json_values.calls_as_json(calls) is None:
        return None
    name, arguments = calls[0].name, calls[0].arguments.strip()
    if not (found := whole_object(arguments)):
        return None
    if _REPORTING_TOOL.search(name):
        return verdict(arguments, found, alone=alone)
    return verdict(arguments, found, alone=True) if alone and has_verdict(calls) else None


def has_verdict(calls: Sequence[ToolCall]) -> bool:
    """Return whether any call has a verdict field. `category` or `option` may as well be a search's filter."""
    objects = (found for call in calls if (found := whole_object(call.arguments.strip())))
    return any(_RANK.get(field.name, len(_RANK)) <= _RANK["choice"] for found in objects for field in found.fields)


def _counted(fields: list[Field]) -> list[Field]:
    has_label = any(field.name in _RANK and field.name not in _SCORES for field in fields)
    return [
        field
        for field in fields
        if (field.name in _RANK and not (has_label and field.name == "score" and re.match(r"[01]\.\d", field.value)))
        or not (field.name == "score" or COMMENTARY.search(field.name))
    ]


def _scan(text: str, start: int) -> JsonObject:
    fields: list[Field] = []
    depth, name, value_start, previous = 0, "", None, ""

    def end_field(end: int) -> None:
        if value_start is not None and (value := text[value_start:end].strip()):
            fields.append(Field(name, value, text.index(value[0], value_start)))

    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        depth += (mark in ("{", "[")) - (mark in ("}", "]"))
        if depth == 0:
            end_field(token.start())
            return JsonObject(start, token.end(), fields)
        if depth == 1 and mark == ":" and value_start is None:
            name, value_start = _plain_name(previous), token.end()
        elif depth == 1 and mark == "," and not re.match(r"\d,\d", text[token.start() - 1 : token.end() + 1]):
            end_field(token.start())
            value_start = None
        previous = mark
    return JsonObject(start, len(text), fields)


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _value(field: Field) -> Cue:
    text, is_rating = field.value, field.name in (*_SCORES, "grade")
    if text.startswith("[") and not re.search(r"[,\[{]", text[1:]):
        text = text[1:-1].strip()
    if text in ("null", "None"):
        text = ""
    elif text.startswith('"'):
        try:
            text = json.loads(_LATEX_ESCAPE.sub(r"\\\\", text), strict=False).encode(errors="replace").decode()
        except ValueError:
            text = text.strip('"')
    elif text.startswith("'"):
        text = text.strip("'")
    return Cue("field", text, field.start, is_label=True, is_rating=is_rating)
