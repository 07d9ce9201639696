"""Where a reply's answer is: at the user's pattern, in a tool call, at the best cue, or else at a guess."""

from collections.abc import Sequence
from itertools import islice

from saucepan.answers import (
    answer_pattern,
    clauses,
    cues,
    error_messages,
    json_search,
    json_values,
    non_answers,
    verdict_fields,
)
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue, Found
from saucepan.core.settings import ReadingOptions
from saucepan.providers.tool_calls import ToolCall
from saucepan.verdict import FoundBy

# A reply up to this long, with no cue, can be an answer and nothing else.
SHORT_REPLY_CHARS = 60
# An answer that begins within this many characters of its cue follows it directly.
LEAD_CHARS = 12
MOST_CUES_TRIED = 30


def answer_in(
    text: str, tool_calls: Sequence[ToolCall], kind: Kind, options: ReadingOptions, *, cue_only: bool
) -> Found | None:
    """Return the answer in the visible text of a reply, or in its tool calls."""
    if options.answer_pattern:
        return answer_pattern.last_match(options.answer_pattern, text)
    if cue_only and not all(call.arguments.strip() for call in tool_calls):
        # The reply was cut off between a call's name and its arguments.
        return None
    if options.answer_kind == "json":
        return _all_calls(tool_calls) if tool_calls else json_search.value_in(text, options.answer_fields)
    if tool_calls:
        return _in_calls(tool_calls, kind, options, has_text=bool(text.strip()))
    text = cues.own_part(text)
    for cue in islice(cues.best_first(text, alone=kind.is_single_value), MOST_CUES_TRIED):
        if cue.is_reported and (cue_only or not kind.is_single_value):
            break
        if (answer := kind.at_cue(cue)) is not None:
            is_void = _is_declined(answer, cue, text, options) or cues.is_retracted(answer, cue, text)
            return None if is_void else Found(answer, _by(cue, options), cue.start)
    return None if cue_only else _without_cue(text, kind, options)


def _by(cue: Cue, options: ReadingOptions) -> FoundBy:
    if cue.is_reported:
        return "guess"
    return "option" if options.answer_options else "field" if cue.form == "field" else "cue"


def _all_calls(calls: Sequence[ToolCall]) -> Found | None:
    written = json_values.calls_as_json(calls)
    return Found(written, "field") if written else None


def _in_calls(calls: Sequence[ToolCall], kind: Kind, options: ReadingOptions, *, has_text: bool) -> Found | None:
    if cue := verdict_fields.verdict_of_calls(calls, alone=kind.is_single_value):
        answer = kind.at_cue(cue)
        return Found(answer, _by(cue, options)) if answer else None
    if options.answer_options:
        # Each option may be a tool of its own.
        is_option = len(calls) == 1 and kind.identify(calls[0].name, options) and _all_calls(calls)
        return Found(calls[0].name, "option") if is_option else None
    # A call with a remark such as "Let me look that up" is a step on the way to an answer.
    if kind.is_single_value or (has_text and not verdict_fields.has_verdict(calls)):
        return None
    return _all_calls(calls)


def _is_declined(answer: str, cue: Cue, text: str, options: ReadingOptions) -> bool:
    """Return whether the cue is quoted by an error message, or the answer was picked from the words of a refusal."""
    if error_messages.begins_as_error(text) and ("\n" not in text[: cue.start].strip() or "Traceback" in text[:20]):
        return True
    if not answer or cue.text.find(answer, 0, len(answer) + LEAD_CHARS) >= 0 or options.answer_options:
        return False
    sentence = clauses.first_sentence(cue.text)
    if any(map(str.isdigit, answer)) and non_answers.declines(sentence):
        return True
    before = sentence.partition(answer)[0]
    return non_answers.is_non_answer(before, options.non_answers) and any(map(str.isalpha, before))


def _without_cue(text: str, kind: Kind, options: ReadingOptions) -> Found | None:
    whole = text.strip()
    # These are what a program prints when it has no reply to pass on.
    if whole in ("", "None", "undefined") and not options.answer_options:
        return None
    if kind.is_non_answer(whole, options) or not (answer := kind.uncued(whole)):
        return None
    if options.answer_options:
        return Found(answer, "option", 0)
    is_whole = answer == whole or answer == unwrap(whole).rstrip(".!。")
    is_sure = is_whole and (len(whole) <= SHORT_REPLY_CHARS or options.answer_kind != "auto")
    return Found(answer, "given" if is_sure else "guess", 0)
