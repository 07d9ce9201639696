"""The rules by which release 0.1.0 read answers. Frozen: do not change or reuse them.

A session that began under that release keeps these rules, so that its keys stay comparable and a retry of one of
its stored rounds is recognised.
"""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from saucepan.answers.rules1 import choices, cues, formulas, numbers, words
from saucepan.answers.rules1.cues import Cue
from saucepan.answers.rules1.reasoning import visible_text
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer
from saucepan.core.settings import AnswerKind, ReadingOptions

MAX_KEY_CHARS = 40
# Marks a longer key, of which only a digest is kept.
DIGEST = "#"
# With no cue, `auto` takes a text as an answer only if it is shorter than this.
SHORT_TEXT = 60


class Kind(NamedTuple):
    """`identify` gives an answer's canonical and shown forms; the others find its text, with a cue and without."""

    identify: Callable[[str], tuple[str, str] | None]
    at_cue: Callable[[Cue], str | None]
    uncued: Callable[[str], str | None]


def _identify_auto(text: str) -> tuple[str, str] | None:
    return numbers.identify_quantity(text) or choices.identify(text) or words.identify(text)


def _auto_at_cue(cue: Cue) -> str | None:
    if cue.form == "option":
        return choices.at_cue(cue)
    return numbers.standing_alone(cue) or choices.standing_alone(cue) or words.at_cue(cue)


KINDS: dict[AnswerKind, Kind] = {
    "choice": Kind(choices.identify_labelled, choices.at_cue, choices.uncued),
    "number": Kind(numbers.identify_loosely, numbers.at_cue, numbers.uncued),
    "math": Kind(formulas.identify, formulas.at_cue, formulas.uncued),
    "text": Kind(words.identify, words.at_cue, words.uncued),
    "auto": Kind(_identify_auto, _auto_at_cue, lambda text: words.uncued(text) if len(text) < SHORT_TEXT else None),
}


def parse(text: str, options: ReadingOptions) -> Answer | None:
    """An answer that is already parsed. None if it is blank, or not of this kind."""
    if (forms := KINDS[options.answer_kind].identify(text)) is None:
        return None
    key, shown = forms
    if len(key) > MAX_KEY_CHARS:
        mark = formulas.RATIONAL if key.startswith(formulas.RATIONAL) else DIGEST
        key = mark + hashlib.blake2b(key.encode(errors="replace"), digest_size=20).hexdigest()
    return Answer(key, shown[:MAX_ANSWER_CHARS], text)


def find(completion: str, options: ReadingOptions) -> Answer | None:
    """The answer at the last cue in the visible text, or else where this kind looks without one."""
    text, reader = visible_text(completion).strip(), KINDS[options.answer_kind]
    for cue in cues.last_first(text):
        # An empty result is a cue that holds no answer of this kind, and it overrules earlier ones.
        if (found := reader.at_cue(cue)) is not None:
            return parse(found, options)
    found = reader.uncued(text)
    return parse(found, options) if found else None
