"""Short answers and sentences, which are one vote if they say the same thing."""

import re

from saucepan.answers import non_answers, texts
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap, without_bold
from saucepan.answers.matching import Matcher, PairJudge
from saucepan.answers.matching.meaning import ModelMatcher, WordsMatcher
from saucepan.answers.prose.questions import read_question
from saucepan.answers.prose.statements import after_disclaimer, answering_words, read_statement
from saucepan.answers.values import Found, Identity
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Span
from saucepan.core.settings import ReadingOptions

_ADVICE = re.compile(r"\b(?:i|you|your|please|check|consult|search|visit|contact)\b", re.IGNORECASE)


def _identify(text: str, options: ReadingOptions) -> Identity | None:
    """Keep all that follows a yes or a no, since the matcher compares that too."""
    shown = without_bold(unwrap(text))
    key = texts.text_key(shown)
    return Identity(key, shown) if key else None


def _is_non_answer(text: str, options: ReadingOptions) -> bool:
    """A model's disclaimer is no refusal if it goes on to give a name or a figure, and is not just advice."""
    rest = after_disclaimer(text[:MAX_ANSWER_CHARS])
    if rest != text[:MAX_ANSWER_CHARS] and not _ADVICE.search(rest):
        statement = read_statement(rest, read_question(options.question or ""))
        if not statement.guards and any(word.proper or word.is_figure for word in statement.focused):
            text = rest
    return non_answers.is_non_answer(text, options.non_answers)


def _matcher(options: ReadingOptions, judge: PairJudge | None) -> Matcher:
    return ModelMatcher(options.question, judge) if options.matcher == "model" else WordsMatcher(options.question)


def _spans(found: Found, text: str, options: ReadingOptions) -> tuple[Span, ...]:
    added = answering_words(found.text[:MAX_ANSWER_CHARS], read_question(options.question or ""))
    return tuple(map(Span, added)) or texts.spans(found)


KIND = Kind(_identify, stated=lambda text: text, matcher=_matcher, spans=_spans, is_non_answer=_is_non_answer)
