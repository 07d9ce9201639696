"""The kinds of answer.

To add a kind, add its name to `AnswerKind` in `core/settings.py`, and a module of that name to this package that
defines `KIND`. Only `identify` is required:

    KIND = Kind(identify=lambda text, options: Identity(text.upper(), text))
"""

import functools
import importlib
from collections.abc import Callable
from typing import NamedTuple

from saucepan.core.settings import AnswerKind, ReadingOptions
from saucepan.reading.answers import words
from saucepan.reading.answers.cues import Cue
from saucepan.reading.answers.values import Identity
from saucepan.reading.matching import Matcher, PairJudge


class Kind(NamedTuple):
    """How answers of one kind are found and compared. The defaults are those of `text`."""

    # Return an answer's identity, or None if the text is not an answer of this kind.
    identify: Callable[[str, ReadingOptions], Identity | None]
    # Return the answer's text at a cue. None tries the next cue, and an empty string makes the agent abstain.
    at_cue: Callable[[Cue], str | None] = words.at_cue
    # Return the answer's text in a reply that has no cue, or None.
    uncued: Callable[[str], str | None] = words.uncued
    # Return the matcher that joins answers with different keys.
    matcher: Callable[[ReadingOptions, PairJudge | None], Matcher] = lambda options, judge: Matcher()
    # What to send instead of a gold answer that is not of this kind.
    example: str = "one that is not blank"


@functools.cache
def kind_named(name: AnswerKind) -> Kind:
    """Return the kind. Its module is imported on first use, which keeps `import saucepan` fast."""
    kind: Kind = importlib.import_module(f"{__name__}.{name}").KIND
    return kind
