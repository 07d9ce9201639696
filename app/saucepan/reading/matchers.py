"""Choosing a session's matcher from its settings."""

from saucepan.core.settings import ReadingOptions
from saucepan.reading.matching import Matcher, PairJudge
from saucepan.reading.symbolic import FormulaMatcher


def matcher_for(options: ReadingOptions, judge: PairJudge | None = None) -> Matcher:
    """Return the matcher for these options. `judge` is the operator's model, if one is named."""
    return FormulaMatcher() if options.answer_kind == "math" else Matcher()
