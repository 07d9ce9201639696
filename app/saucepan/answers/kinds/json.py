"""A JSON value, or tool calls. `json_search` finds it, since no cue applies."""

from typing import Any

from saucepan.answers import json_paths, json_values, non_answers, verdict_fields
from saucepan.answers.answer_options import declared
from saucepan.answers.json_paths import MISSING
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap
from saucepan.answers.matching.json import JsonMatcher
from saucepan.answers.values import Found, Identity
from saucepan.core.limits import MAX_JSON_ANSWER_CHARS
from saucepan.core.records import Span
from saucepan.core.settings import ReadingOptions


def _identify(text: str, options: ReadingOptions) -> Identity | None:
    if (value := _counted(text, options)) is MISSING:
        return None
    if options.answer_options and not _has_option(value, options):
        return None
    shown = json_values.canonical(value)
    return Identity(json_values.key_of(value), shown) if len(shown) <= MAX_JSON_ANSWER_CHARS else None


def _counted(text: str, options: ReadingOptions) -> Any:
    text = text.strip()
    text = unwrap(text) if text.startswith("`") else text
    try:
        value = json_values.load(text)
    except ValueError:
        # A caller's string arrives without its quotes.
        if not text or text.startswith(tuple('{["`')):
            return MISSING
        value = text
    return json_paths.counted(value, options.answer_fields)


def _has_option(value: Any, options: ReadingOptions) -> bool:
    allowed = declared(options.answer_options or ())
    leaves = (leaf if isinstance(leaf, str) else json_values.canonical(leaf) for _, leaf in json_values.leaves(value))
    return any(map(allowed.exact, leaves))


def _is_non_answer(text: str, options: ReadingOptions) -> bool:
    if (value := _counted(text, options)) is MISSING:
        return True
    if options.answer_options and _has_option(value, options):
        return False
    if isinstance(value, str):
        return non_answers.is_non_answer(value, options.non_answers)
    return verdict_fields.is_empty_value(value, options.non_answers)


def _spans(found: Found, text: str, options: ReadingOptions) -> tuple[Span, ...]:
    """Return the counted values, each at its place in the reply if it has one."""
    try:
        written = json_values.with_ranges(found.text)
    except ValueError:
        return (Span(found.text),)
    ranges = sorted(leaf for _, leaf in json_values.leaves(json_paths.counted(written, options.answer_fields)))
    offset = found.start
    return tuple(Span(found.text[a:b], None if offset is None else offset + a) for a, b in ranges if b > a)


KIND = Kind(
    _identify,
    matcher=lambda options, judge: JsonMatcher(options),
    example=f"valid JSON of at most {MAX_JSON_ANSWER_CHARS:,} characters, with one of any answer_fields",
    spans=_spans,
    is_non_answer=_is_non_answer,
)
