"""The default kind: a number, a letter, a date or JSON where the answer is one, and otherwise text."""

import re

from saucepan.answers import choices, dates, formulas, number_search, quantities, texts, verdict_fields
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span
from saucepan.core.settings import ReadingOptions

_IT_IS = re.compile(r"(?:i\s(?:think|believe)\s)?(?:it|that)(?:['’]s|\sis)\s", re.IGNORECASE)


def _identify(text: str, options: ReadingOptions) -> Identity | None:
    return _single_value(text) or verdict_fields.identify(text) or texts.identify(text)


def _single_value(text: str) -> Identity | None:
    if len(text) == 1 and text.isalpha():
        return choices.identify(text)
    return (
        quantities.identify(text, is_number=False)
        or choices.identify(text)
        or choices.identify_several(text, is_choice=False)
        or dates.identify(unwrap(text))
    )


def _at_cue(cue: Cue) -> str | None:
    if cue.form == "option":
        return choices.at_cue(cue)
    if not (answer := texts.answer_at(cue, _single_value)):
        return answer
    if cue.is_rating:
        answer = quantities.as_rating(answer)
    if "=" in answer and _single_value(result := formulas.result_of(answer)):
        return result.strip()
    if len(answer) == 1 and choices.identify(answer) and cue.text.lstrip(" :\n").startswith(f"{answer}. "):
        # Further options may follow this one's wording.
        return choices.at_cue(cue)
    return choices.with_wording(answer) or answer


def _uncued(text: str) -> str | None:
    if (lead := _IT_IS.match(text)) and _single_value(text[lead.end() :]):
        return unwrap(text[lead.end() :]).removesuffix(".")
    return ("\n" not in text and choices.with_wording(text)) or texts.uncued(text)


def _spans(found: Found, text: str, options: ReadingOptions) -> tuple[Span, ...]:
    if found.text.isdigit():
        return (Span(found.text),)
    if choices.identify(found.text) or choices.identify_several(found.text, is_choice=False):
        return choices.spans(found, text)
    return number_search.spans(found) if quantities.identify(found.text, is_number=False) else texts.spans(found)


KIND = Kind(
    _identify,
    _at_cue,
    _uncued,
    spans=_spans,
    is_non_answer=lambda text, options: verdict_fields.is_non_answer(text, options.non_answers),
)
