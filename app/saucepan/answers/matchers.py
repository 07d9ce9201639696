"""Choosing a session's matcher from its settings."""

from saucepan.answers.kinds import kind_for
from saucepan.answers.matching import Matcher, PairJudge
from saucepan.core.settings import ReadingOptions


def matcher_for(options: ReadingOptions, judge: PairJudge | None = None) -> Matcher:
    """Return the matcher for these options. `judge` is the operator's model, if one is named."""
    return kind_for(options).matcher(options, judge)
