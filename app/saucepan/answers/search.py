"""Where a reply's answer is, and whether the reply plainly gave it there or it is a guess."""

import re
from collections.abc import Sequence
from itertools import islice

from saucepan.answers import (
    answer_pattern,
    clauses,
    cues,
    error_messages,
    guesses,
    json_search,
    json_values,
    labels,
    non_answers,
    verdict_fields,
    written_calls,
)
from saucepan.answers.answer_options import declared
from saucepan.answers.kinds import Kind
from saucepan.answers.markup import unwrap
from saucepan.answers.number_search import NUMBERED
from saucepan.answers.values import Cue, Found
from saucepan.core.settings import ReadingOptions
from saucepan.providers.tool_calls import ToolCall
from saucepan.verdict import FoundBy

# An answer that begins within this many characters of its cue follows it directly.
LEAD_CHARS = 12
MOST_CUES_TRIED = 30

# The words that may stand between a cue and its answer: none, or those that end as "the total is about" does.
_LEAD_IN = re.compile(
    rf"""(?:\A|[=:≈]|\b(?:is|are|was|were|be|has|have|equals?|costs?|should|would|recommend|think|choose|issue|grant)\b)
    (?:[\W\d_]|(?<=\\)[a-z]++|\b(?:an?|the|to|that|x|approx\w*|about|around|roughly|exactly|equal|total\sof|{NUMBERED})\b)*+\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_YES_OR_NO = re.compile(r"(?i)(?:should|is|are|was|were|does|did|has)\s(?!you\s)(?:(?!\bor\s)[^?]){1,300}\?\s*")
# A whole reply of this kind is a turn in a conversation, and more likely puts an answer off than gives one.
_SMALL_TALK = re.compile(
    r"\b(?:let\sme|(?:i|we)(?:['’]ll|\swill|\sneed)|please|thanks|thank\syou|one\smoment|hello)\b|[?？]\Z",
    re.IGNORECASE,
)


def answer_in(
    text: str, tool_calls: Sequence[ToolCall], kind: Kind, options: ReadingOptions, *, cut_off: bool
) -> Found | None:
    """Return the answer in the visible text of a reply, or in its tool calls. `cut_off` means an abnormal end."""
    if cut_off and not tool_calls and _is_one_token(text, options):
        return Found(text.strip(), "given", 0)
    if not (found := _search(text, tool_calls, kind, options, cut_off=cut_off)):
        return None
    # If the question asks for a yes or a no, a number in the reply may be its evidence and not its answer.
    is_figure = found.by == "cue" and options.answer_kind == "auto" and re.search(r"\d", found.text)
    is_guess = cut_off or (is_figure and _YES_OR_NO.fullmatch(options.question or ""))
    return found._replace(by="guess") if is_guess else found


def _is_one_token(text: str, options: ReadingOptions) -> bool:
    """Return whether a reply is a whole answer however it would have gone on. Users ask for one token on purpose."""
    if options.answer_pattern or options.answer_kind == "json":
        return False
    if options.answer_options:
        return declared(options.answer_options).is_complete(text)
    return options.answer_kind == "choice" and re.fullmatch(r"\W{0,4}[A-Za-z][\s).*]{0,4}", text) is not None


def _search(
    text: str, tool_calls: Sequence[ToolCall], kind: Kind, options: ReadingOptions, *, cut_off: bool
) -> Found | None:
    if options.answer_pattern:
        return answer_pattern.last_match(options.answer_pattern, text)
    if cut_off and not all(call.arguments.strip() for call in tool_calls):
        # The reply was cut off between a call's name and its arguments.
        return None
    calls = tool_calls or written_calls.calls_in(text)
    if options.answer_kind == "json":
        return _all_calls(calls) if calls else json_search.value_in(text, options.answer_fields)
    if calls:
        has_text = bool(text.strip() and (tool_calls or text[0] not in "<["))
        return _in_calls(calls, kind, options, has_text=has_text)
    text = clauses.without_courtesy(cues.own_part(text))
    for cue in islice(cues.best_first(text, alone=kind.is_single_value), MOST_CUES_TRIED):
        if cue.is_remark and kind.is_single_value and not options.answer_options:
            continue
        if cue.is_reported or cue.is_remark:
            if plain := _plainly_given(text, kind, options, cut_off=cut_off, whole=False):
                return plain
            if cue.is_reported and (cut_off or not kind.is_single_value):
                break
        if (answer := kind.at_cue(cue)) is not None:
            return _at_cue(answer, cue, text, kind, options)
    if (plain := _plainly_given(text, kind, options, cut_off=cut_off, whole=True)) or cut_off:
        return plain
    if _is_void(text.strip(), kind, options):
        return None
    bold = guesses.emphasised(text) if kind.is_single_value else None
    guess = (bold and kind.stated(bold)) or kind.uncued(text.strip())
    return Found(guess, "guess", 0) if guess else None


def _at_cue(answer: str, cue: Cue, text: str, kind: Kind, options: ReadingOptions) -> Found | None:
    is_in_error = "\n" not in text[: cue.start].strip() or "Traceback" in text[:20]
    if (is_in_error and error_messages.begins_as_error(text)) or cues.is_retracted(answer, cue, text):
        return None
    if cue.form == "phrase" and not cue.is_label:
        # "The answer is 42" may be what the reply judges, and a label after it the judgement.
        later = labels.closing(text[cue.start :].partition("\n")[2], kind.at_cue, "", anywhere=False)
        if later and later.answer.lower() != answer.lower():
            return Found(answer, "guess", cue.start)
    by = _by(answer, cue, options)
    return None if by == "guess" and non_answers.declines(cue.text[:100]) else Found(answer, by, cue.start)


def _by(answer: str, cue: Cue, options: ReadingOptions) -> FoundBy:
    # In "Answer: sales fell by 6%", the number is only a part of what follows the cue. A letter names a whole option.
    before = cue.text[: max(cue.text.find(answer.partition(" ")[0]), 0)]
    is_part = not re.fullmatch(r"[A-Za-z](?:\W.*)?", answer) and not _LEAD_IN.search(before[-200:])
    if cue.is_reported or cue.is_remark or is_part:
        return "guess"
    return "option" if options.answer_options else "field" if cue.form == "field" else "cue"


def _plainly_given(text: str, kind: Kind, options: ReadingOptions, *, cut_off: bool, whole: bool) -> Found | None:
    """Return an answer under the user's own label, or one that stands alone. With `whole`, that may be all the text."""
    reply = text.strip()
    # One line may be a title, such as "Star Wars: A New Hope".
    is_title = options.answer_kind in ("text", "meaning") or (reply.istitle() and reply.count(" ") > 3)
    may_be_labelled = "\n" in reply or options.answer_options or not is_title or labels.JUDGEMENT.match(reply)
    labelled = labels.closing(text, kind.at_cue, options.question or "", anywhere=bool(options.answer_options))
    if labelled and may_be_labelled and not error_messages.begins_as_error(reply):
        if not (found := _at_cue(labelled.answer, labelled.cue, text, kind, options)):
            return None
        is_detail = labelled.is_detail or (not options.answer_options and _is_void(reply, kind, options))
        return found._replace(by="guess") if is_detail else found
    if cut_off or not (answer := kind.stated(reply)) or _is_void(reply, kind, options):
        return None
    if answer.rstrip(".!。") in (reply.rstrip(".!。"), unwrap(reply).rstrip(".!。")):
        is_small_talk = not options.answer_options and _SMALL_TALK.search(reply[:200])
        return Found(answer, "guess" if is_small_talk else "given", 0) if whole else None
    if reply.find(answer) < LEAD_CHARS and cues.is_retracted(answer, Cue("phrase", reply), reply):
        return None
    return Found(answer, "option" if options.answer_options else "cue", 0)


def _is_void(reply: str, kind: Kind, options: ReadingOptions) -> bool:
    # These are what a program prints when it has no reply to pass on.
    return (reply in ("", "None", "undefined") and not options.answer_options) or kind.is_non_answer(reply, options)


def _all_calls(calls: Sequence[ToolCall]) -> Found | None:
    written = json_values.calls_as_json(calls)
    return Found(written, "field") if written else None


def _in_calls(calls: Sequence[ToolCall], kind: Kind, options: ReadingOptions, *, has_text: bool) -> Found | None:
    if cue := verdict_fields.verdict_of_calls(calls, alone=kind.is_single_value):
        answer = kind.at_cue(cue)
        return Found(answer, _by(answer, cue, options)) if answer else None
    if options.answer_options:
        # Each option may be a tool of its own.
        is_option = len(calls) == 1 and kind.identify(calls[0].name, options) and _all_calls(calls)
        return Found(calls[0].name, "option") if is_option else None
    # A call with a remark such as "Let me look that up" is a step on the way to an answer.
    if kind.is_single_value or (has_text and not verdict_fields.has_verdict(calls)):
        return None
    return _all_calls(calls)
