"""The form that creates or changes a profile: its inputs, their text, and the merge patch that a filled form makes."""

import contextlib
import json
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from saucepan.core.filter import Protocol
from saucepan.core.profiles import Profile
from saucepan.core.settings import AnswerKind, MatcherName, Settings, Uncalibrated
from saucepan.errors import Invalid, invalid

Kind = Literal["percent", "number", "text", "lines", "choice", "json"]

# The input that holds every setting with no input of its own, as a JSON object.
OTHERS = "others"


class Input(NamedTuple):
    """One input. Its `name` is that of the setting."""

    name: str
    label: str
    kind: Kind
    help: str
    choices: tuple[str, ...] = ()

    @property
    def default(self) -> str:
        return _as_text(self.kind, getattr(Settings(), self.name, None))


SECTIONS = {
    "Promise": (
        Input("target_error", "Target error", "percent", "The share of accepted answers that may be wrong."),
        Input("audit_rate", "Audit rate", "percent", "With a target, leave it empty and the service picks the rate."),
        Input(
            "uncalibrated",
            "Without a certificate",
            "choice",
            "Under a target, fail escalates every session, and skip accepts with no promise.",
            get_args(Uncalibrated),
        ),
        Input("escalation_cost", "Cost of an escalation ($)", "number", "A plan weighs it against the calls' cost."),
    ),
    "Agents": (
        Input("protocol", "Protocol", "choice", "A panel's members each answer once, alone.", get_args(Protocol)),
        Input("agents", "Panel members", "lines", "One name a line, the cheapest first."),
        Input("min_rounds", "Fewest rounds", "number", "No session ends earlier than this."),
        Input("max_rounds", "Most rounds", "number", "In a panel, the most steps."),
    ),
    "Answers": (
        Input("answer_kind", "Answer kind", "choice", "How answers are read and compared.", get_args(AnswerKind)),
        Input("matcher", "Matcher", "choice", "What compares answers of the kind meaning.", get_args(MatcherName)),
        Input("answer_options", "Options", "lines", "One allowed answer a line."),
        Input("answer_fields", "JSON fields", "lines", "One path a line. Only these fields are compared."),
        Input("answer_pattern", "Pattern", "text", "A regular expression whose group is the answer."),
        Input("tolerance", "Tolerance", "number", "Numbers this close are one vote."),
    ),
    "Gate": (
        Input("min_support", "Minimum support", "number", "From 0, which turns it off, to 1."),
        Input("min_confidence", "Minimum confidence", "number", "From 0 to 1."),
        Input("min_probability", "Minimum probability", "number", "Needs a calibration. A certificate sets it."),
    ),
    "More": (Input(OTHERS, "Other settings", "json", 'Any others as JSON, such as {"retention": {"days": 30}}.'),),
}
INPUTS = {each.name: each for section in SECTIONS.values() for each in section}


def texts_of(profile: Profile) -> dict[str, str]:
    """Return the text of each input for a profile's own settings."""
    values = _values(profile)
    return {name: _as_text(each.kind, values.get(name)) for name, each in INPUTS.items()}


def patch_of(profile: Profile, form: Mapping[str, str]) -> dict[str, Any]:
    """Return the JSON Merge Patch for the inputs that differ from the profile's. Raise `Invalid` for a bad one."""
    values, shown, patch = _values(profile), texts_of(profile), dict[str, Any]()
    for name, each in INPUTS.items():
        if (text := form.get(name, "").replace("\r\n", "\n")) != shown[name]:
            value = _parse(each, text) if text.strip() else None
            if name == OTHERS:
                patch |= _difference(values[OTHERS] or {}, value or {})
            else:
                patch[name] = _difference(values.get(name), value)
    return patch


def input_at_fault(error: Invalid) -> str | None:
    """Return the name of the input that an error is about, if it names a setting."""
    name = (error.pointer or "/").split("/")[1]
    return name if name in ("name", *INPUTS) else OTHERS if name else None


def _values(profile: Profile) -> dict[str, Any]:
    """Return the profile's own settings as JSON values, by input."""
    own = msgspec.json.decode(msgspec.json.encode(replace(profile, calibration=None)))
    if profile.min_support is None:
        # An empty input would mean the default.
        own["min_support"] = 0
    others = {name: value for name, value in own.items() if name in Settings.__struct_fields__ and name not in INPUTS}
    return {name: own.get(name) for name in INPUTS} | {OTHERS: others or None}


def _as_text(kind: Kind, value: Any) -> str:
    if value is None:
        return ""
    if kind in ("percent", "number"):
        return f"{(Decimal(repr(value)) * (100 if kind == 'percent' else 1)).normalize():f}"
    if kind == "lines" and isinstance(value, list | tuple) and _lines("\n".join(value)) == list(value):
        return "\n".join(value)
    if kind == "text":
        # A one-line input drops line breaks. In a pattern, their escapes mean the same.
        return str(value).replace("\r", r"\r").replace("\n", r"\n")
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _parse(input: Input, text: str) -> Any:
    if input.kind in ("percent", "number"):
        return _number(input, text)
    if input.kind == "json":
        return _other_settings(text)
    return _lines(text) if input.kind == "lines" else text


def _number(input: Input, text: str) -> float:
    is_percent = input.kind == "percent"
    with contextlib.suppress(InvalidOperation):
        number = Decimal(text.strip().removesuffix("%" if is_percent else ""))
        if is_percent and 0 <= number <= 100:
            return float(number / 100)
        if not is_percent and abs(number.adjusted()) < 300 and number.is_finite():
            return int(number) if number == int(number) else float(number)
    wanted = "a percentage from 0 to 100, such as 2.5" if is_percent else "a number, such as 2 or 0.75"
    raise invalid(input.name, f"must be {wanted}")


def _lines(text: str) -> Any:
    """Return one entry a line. JSON is read as such, for options with wordings and entries with line breaks."""
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=list[str] | dict[str, str])
    return [line.strip() for line in text.split("\n") if line.strip()]


def _other_settings(text: str) -> dict[str, Any]:
    try:
        settings = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise Invalid(f"this is not a JSON object: {error}", pointer=f"/{OTHERS}") from None
    for name in settings:
        if name in INPUTS or name not in Settings.__struct_fields__:
            complaint = "has an input of its own" if name in INPUTS else "is not a setting"
            raise Invalid(f"`{name[:100]}` {complaint}", pointer=f"/{OTHERS}")
    return settings


def _difference(old: Any, new: Any) -> Any:
    """Return the merge patch that turns `old` into `new`."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    changed = {name: value for name, value in new.items() if name not in old or old[name] != value}
    if name := next((name for name, value in changed.items() if value is None), None):
        raise Invalid(f"`{name[:100]}` cannot be set to null here; leave it out, or use PUT", pointer=f"/{OTHERS}")
    removed = dict.fromkeys(old.keys() - new.keys())
    return removed | {name: _difference(old.get(name), value) for name, value in changed.items()}
