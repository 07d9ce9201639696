"""Short answers and sentences, which are one vote if they say the same thing."""

import re

from saucepan.answers import texts
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap, without_bold
from saucepan.answers.matching import Matcher, PairJudge
from saucepan.answers.matching.meaning import ModelMatcher, WordsMatcher
from saucepan.answers.non_answers import is_non_answer
from saucepan.answers.prose.questions import read_question
from saucepan.answers.prose.statements import answering_words
from saucepan.answers.values import Found, Identity
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Span
from saucepan.core.settings import ReadingOptions

# A model's opening words about itself are no refusal if it goes on with more than advice.
_DISCLAIMER = re.compile(
    r"""\Aas\ an\ ai\b[^.]{0,200}?(?:\.|,\ but)\s+(?:however,\s)?(?:i\ can\ (?:provide|tell).{0,30}?(?:\.|that)\s+)?
    (?:(?:as\ of|based\ on|according\ to)\ my\b[^,.]{0,80},\s)?(?!.*\b(?:i|your?|please|check|consult|visit)\b)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def _identify(text: str, options: ReadingOptions) -> Identity | None:
    """Keep all that follows a yes or a no, since the matcher compares that too."""
    shown = without_bold(unwrap(_DISCLAIMER.sub("", text)))
    key = texts.text_key(shown)
    return Identity(key, shown) if key else None


def _matcher(options: ReadingOptions, judge: PairJudge | None) -> Matcher:
    return ModelMatcher(options.question, judge) if options.matcher == "model" else WordsMatcher(options.question)


def _spans(found: Found, text: str, options: ReadingOptions) -> tuple[Span, ...]:
    added = answering_words(found.text[:MAX_ANSWER_CHARS], read_question(options.question or ""))
    return tuple(map(Span, added)) or texts.spans(found)


KIND = Kind(
    _identify,
    matcher=_matcher,
    spans=_spans,
    is_non_answer=lambda text, options: is_non_answer(_DISCLAIMER.sub("", text), options.non_answers),
)
