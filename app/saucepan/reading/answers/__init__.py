"""Finding an answer in a reply, and giving it the key that identifies its vote."""

import hashlib
from collections.abc import Sequence
from typing import get_args

from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer
from saucepan.core.settings import AnswerKind, ReadingOptions
from saucepan.reading.answers import cues, formulas
from saucepan.reading.answers.kinds import kind_named
from saucepan.reading.answers.reasoning import visible_text
from saucepan.reading.answers.values import ToolCall

__all__ = ["KINDS", "ToolCall", "find", "parse"]

KINDS: tuple[AnswerKind, ...] = get_args(AnswerKind)
MAX_KEY_CHARS = 40
# Marks a longer key, of which only a digest is kept.
DIGEST = "#"


def parse(value: str, options: ReadingOptions) -> Answer | None:
    """Read an answer that the caller gave; a JSON value comes as its JSON text. Return None if it is no answer."""
    if (identity := kind_named(options.answer_kind).identify(value, options)) is None:
        return None
    key, shown = identity
    if len(key) > MAX_KEY_CHARS:
        mark = formulas.RATIONAL if key.startswith(formulas.RATIONAL) else DIGEST
        key = mark + hashlib.blake2b(key.encode(errors="replace"), digest_size=20).hexdigest()
    return Answer(key, shown[:MAX_ANSWER_CHARS], value)


def find(
    text: str, options: ReadingOptions, *, tool_calls: Sequence[ToolCall] = (), cue_only: bool = False
) -> Answer | None:
    """Find the answer in a reply. With `cue_only`, for a reply that did not end normally, nothing is guessed."""
    text, kind = visible_text(text).strip(), kind_named(options.answer_kind)
    for cue in cues.last_first(text):
        if (found := kind.at_cue(cue)) is not None:
            return parse(found, options)
    found = None if cue_only or tool_calls else kind.uncued(text)
    return parse(found, options) if found else None
