"""Finding an answer in a reply, and giving it the key that identifies its vote."""

import functools
from collections.abc import Sequence
from typing import get_args

from saucepan.answers import keys, non_answers, search
from saucepan.answers.kinds import Kind, kind_for, kind_named
from saucepan.answers.reasoning import Visible, visible
from saucepan.answers.values import Found
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer, Span
from saucepan.core.settings import AnswerKind, ReadingOptions
from saucepan.providers.tool_calls import ToolCall

__all__ = ["KINDS", "find", "parse", "parse_gold"]

KINDS: tuple[AnswerKind, ...] = get_args(AnswerKind)
# Texts this short, such as "B" or "The answer is 42.", come again and again.
CACHED_CHARS = 32


def parse(value: str, options: ReadingOptions) -> Answer | None:
    """Read an answer that the caller gave; a JSON value comes as its JSON text. Return None if it is no answer."""
    if len(value) <= CACHED_CHARS and _declares_nothing(options):
        return _parse_cached(value, options.answer_kind)
    return _vote(Found(value, "given"), kind_for(options), options)


def parse_gold(value: str, options: ReadingOptions) -> Answer | None:
    """Read an answer that votes are compared with. Unlike a vote, it is kept whole, and may be "unanswerable"."""
    identity = kind_for(options).identify(value, options)
    return Answer(keys.key_for(identity), identity.shown, value) if identity else None


def find(
    text: str, options: ReadingOptions, *, tool_calls: Sequence[ToolCall] = (), cut_off: bool = False
) -> Answer | None:
    """Find the answer in a reply. `cut_off` means that it did not end normally."""
    if len(text) <= CACHED_CHARS and not tool_calls and not cut_off and _declares_nothing(options):
        return _find_cached(text, options.answer_kind)
    return _find(text, options, tool_calls, cut_off=cut_off)


def _declares_nothing(options: ReadingOptions) -> bool:
    declared = options.answer_fields or options.answer_options or options.answer_pattern or options.non_answers
    return not declared and not options.question


@functools.lru_cache(4096)
def _parse_cached(value: str, kind: AnswerKind) -> Answer | None:
    return _vote(Found(value, "given"), kind_named(kind), ReadingOptions(kind))


@functools.lru_cache(4096)
def _find_cached(text: str, kind: AnswerKind) -> Answer | None:
    return _find(text, ReadingOptions(kind), (), cut_off=False)


def _find(text: str, options: ReadingOptions, tool_calls: Sequence[ToolCall], *, cut_off: bool) -> Answer | None:
    kind, reply = kind_for(options), visible(text)
    found = search.answer_in(reply.text, tool_calls, kind, options, cut_off=cut_off)
    return _vote(found, kind, options, reply) if found and found.text else None


def _vote(found: Found, kind: Kind, options: ReadingOptions, reply: Visible | None = None) -> Answer | None:
    is_doubt = reply and found.by != "pattern" and not options.answer_options and non_answers.is_doubt(found.text)
    if is_doubt or kind.is_non_answer(found.text, options) or (identity := kind.identify(found.text, options)) is None:
        return None
    spans = kind.spans(found, reply.text if reply else "", options)
    if reply:
        spans = tuple(s if s.start is None else Span(s.text, reply.offset_in_reply(s.start)) for s in spans)
    # JSON has a limit of its own, and must stay whole to be parsed.
    shown = identity.shown if options.answer_kind == "json" else identity.shown[:MAX_ANSWER_CHARS]
    return Answer(keys.key_for(identity), shown, found.text, "guess" if identity.is_guess else found.by, spans)
