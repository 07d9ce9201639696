"""The default kind: a number, a letter, a date or JSON where the answer is one, and otherwise text."""

import re

from saucepan.answers import choices, clauses, dates, formulas, number_search, quantities, texts, verdict_fields
from saucepan.answers.guesses import emphasised, likely_answer
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap, without_bold
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span
from saucepan.core.settings import ReadingOptions

# With no cue, a reply up to this long can be an answer and nothing else.
SHORT_REPLY_CHARS = 60
# A longer reply with no cue is no answer, so that its text stays with the caller.
LONGEST_REPLY_CHARS = 300

_BOLD_VERDICT = re.compile(r"\n\*\*(?!(?i:thank|done|end|good luck|note))\w+(?: \w+)?\.?\*\*\Z")
_NAME = re.compile(r"[A-Z]\w+(?: [A-Z]\w+){0,2}\.?")
_IT_IS = re.compile(r"(?:i\s(?:think|believe)\s)?(?:it|that)(?:['’]s|\sis)\s", re.IGNORECASE)


def _identify(text: str, options: ReadingOptions) -> Identity | None:
    return _single_value(text) or verdict_fields.identify(text) or texts.identify(text)


def _single_value(text: str) -> Identity | None:
    if len(text) == 1 and text.isalpha():
        return choices.identify(text)
    if quantity := quantities.identify(text, is_number=False):
        return quantity._replace(shown=without_bold(unwrap(text)).removesuffix(".").removesuffix("。"))
    return choices.identify(text) or choices.identify_several(text, is_choice=False) or dates.identify(unwrap(text))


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


def _stated(text: str) -> str | None:
    if (lead := _IT_IS.match(text)) and (_single_value(text[lead.end() :]) or _NAME.fullmatch(text, lead.end())):
        return unwrap(text[lead.end() :]).removesuffix(".")
    if answer := ("\n" not in text and choices.with_wording(text)) or clauses.yes_or_no(text):
        return answer
    if (line := clauses.last_line(text)) and (_single_value(line) or _BOLD_VERDICT.search(text[-40:])):
        return line
    is_json = len(text) <= LONGEST_REPLY_CHARS and verdict_fields.identify(text)
    is_short = len(text) <= SHORT_REPLY_CHARS and not emphasised(text, may_open=True)
    return text if is_json or is_short else None


def _uncued(text: str) -> str | None:
    return None if len(text) > LONGEST_REPLY_CHARS else likely_answer(text, _single_value) or text


def _spans(found: Found, text: str, options: ReadingOptions) -> tuple[Span, ...]:
    if choices.identify(found.text) or choices.identify_several(found.text, is_choice=False):
        return choices.spans(found, text)
    return number_search.spans(found) if quantities.identify(found.text, is_number=False) else texts.spans(found)


KIND = Kind(
    _identify,
    _at_cue,
    _stated,
    _uncued,
    spans=_spans,
    is_non_answer=lambda text, options: verdict_fields.is_non_answer(text, options.non_answers),
)
