"""The kinds of answer. Each `AnswerKind` has a module of its name here, which defines `KIND`."""

import functools
import importlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from saucepan.answers import non_answers, texts
from saucepan.answers.answer_options import Options, declared
from saucepan.answers.matching import Matcher, PairJudge
from saucepan.answers.matching.numbers import NumberMatcher
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span
from saucepan.core.settings import AnswerKind, ReadingOptions


def _is_non_answer(text: str, options: ReadingOptions) -> bool:
    return non_answers.is_non_answer(text, options.non_answers)


class Kind(NamedTuple):
    """How answers of one kind are found and compared. The defaults suit answers in words."""

    # Return an answer's identity, or None if the text is not an answer of this kind.
    identify: Callable[[str, ReadingOptions], Identity | None]
    # Return the answer's text at a cue. None tries the next cue, and an empty string makes the agent abstain.
    at_cue: Callable[[Cue], str | None] = texts.answer_at
    # Return the answer that a reply with no cue plainly gives: as its whole text, say, or alone on its last line.
    stated: Callable[[str], str | None] = lambda text: text
    # Return a guess at the answer in any other reply, or None. Guesses vote, but never stop a session alone.
    uncued: Callable[[str], str | None] = lambda text: None
    # Return the matcher that joins answers with different keys.
    matcher: Callable[[ReadingOptions, PairJudge | None], Matcher] = lambda options, judge: NumberMatcher(options)
    # What to send instead of a gold answer that is not of this kind.
    example: str = "one that is not blank"
    # Given an answer and the reply's visible text, return the pieces whose tokens make `answer_logprob`.
    spans: Callable[[Found, str, ReadingOptions], tuple[Span, ...]] = lambda found, text, options: texts.spans(found)
    # An answer is one letter, number or formula, so the other fields of a JSON reply cannot be part of it.
    is_single_value: bool = False
    # Return whether the text is a refusal, an error message or the like.
    is_non_answer: Callable[[str, ReadingOptions], bool] = _is_non_answer


def kind_for(options: ReadingOptions) -> Kind:
    """Return the kind that reads answers under these options. Declared options are a kind of their own."""
    if not (labels := options.answer_options) or options.answer_kind == "json":
        return kind_named(options.answer_kind)
    return _kind_of_options(declared(labels), tuple(labels) if isinstance(labels, Mapping) else labels)


def matcher_for(options: ReadingOptions, judge: PairJudge | None = None) -> Matcher:
    """Return the matcher for these options. `judge` is the operator's model, if one is named."""
    return kind_for(options).matcher(options, judge)


@functools.cache
def kind_named(name: AnswerKind) -> Kind:
    """Return the kind. Its module is imported on first use, which keeps `import saucepan` fast."""
    kind: Kind = importlib.import_module(f"{__name__}.{name}").KIND
    return kind


@functools.lru_cache(256)
def _kind_of_options(allowed: Options, labels: tuple[str, ...]) -> Kind:
    return Kind(
        lambda text, options: allowed.identify(text),
        allowed.at_cue,
        allowed.stated,
        allowed.uncued,
        example=f"one of answer_options, such as {labels[0]}",
        spans=lambda found, text, options: allowed.spans(found, text),
        is_single_value=True,
        is_non_answer=lambda text, options: allowed.is_non_answer(text, options.non_answers),
    )
