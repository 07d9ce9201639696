"""The logprob of an answer: the sum over the tokens that first spell it."""

from collections.abc import Iterator, Sequence

from saucepan.core.records import Answer, Span
from saucepan.reading.alignment import Range, tokens_that_spell
from saucepan.reading.answers import ToolCall
from saucepan.reading.answers.reasoning import visible_text
from saucepan.reading.entropy import UNMEASURED
from saucepan.reading.tokens import Tokens

# These bound the search in a text that was made to be slow. Past them the result is null.
MAX_SEARCHED_CHARS = 50_000_000
MAX_PARTIAL_MENTIONS = 1000

# Thai, Chinese and the scripts between them in Unicode put no spaces between words.
_FIRST_UNSPACED = "\u0e00"
_LATIN_AND_GREEK_EXTENDED = ("\u1e00", "\u1fff")


def answer_logprob(answer: Answer, text: str, tool_calls: Sequence[ToolCall], tokens: Tokens) -> float | None:
    """Return the sum, or None if the answer's tokens cannot be told with certainty or were not measured."""
    if tool_calls:
        text = _up_to_arguments(tool_calls, tokens)
        visible = text[len(text) - len(tool_calls[0].arguments) :].rjust(len(text))
    else:
        visible = _blank_reasoning(text)
    ranges = _locate(answer.spans or (Span(answer.source),), visible)
    if not ranges or not (spelling := tokens_that_spell(tokens.sequence, text, ranges)):
        return None
    logprobs = [token.logprob for token in spelling if isinstance(token.logprob, float) and token.logprob > UNMEASURED]
    # With speculative decoding, llama.cpp gives the drafted tokens a logprob of 0 and no alternatives.
    drafted = 0 in logprobs and 0 < len(tokens.widths) < len(tokens.sampled) - 1
    if drafted or len(logprobs) < len(spelling):
        return None
    return max(min(sum(logprobs), 0.0), UNMEASURED)


def _up_to_arguments(tool_calls: Sequence[ToolCall], tokens: Tokens) -> str:
    """Return what the tokens spell, up to the end of the call's arguments. Open servers list a call's tokens too."""
    spelled = "".join([token.token for token in tokens.sequence if isinstance(token.token, str)])
    if len(tool_calls) > 1 or (start := spelled.rfind(tool_calls[0].arguments)) < 0:
        return ""
    return spelled[: start + len(tool_calls[0].arguments)]


def _blank_reasoning(text: str) -> str:
    visible = visible_text(text).strip()
    start = text.rfind(visible)
    return "" if start < 0 else " " * start + visible


def _locate(spans: Sequence[Span], visible: str) -> list[Range] | None:
    """Return where the spans are, sorted and without overlaps, or None if any is missing."""
    if len(spans) * len(visible) > MAX_SEARCHED_CHARS:
        return None
    # Lower-casing must keep the offsets, and only this letter becomes two.
    lowered = visible.replace("İ", "i").lower()
    found = []
    for span in spans:
        if (start := _start_of(span, visible, lowered)) is None:
            return None
        found.append((start, start + len(span.text)))
    ranges: list[Range] = []
    for start, end in sorted(found):
        if ranges and start < ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        else:
            ranges.append((start, end))
    return ranges


def _start_of(span: Span, visible: str, lowered: str) -> int | None:
    if not span.text:
        return None
    if span.start is not None:
        return span.start if visible.startswith(span.text, span.start) else None
    if len(span.text) == 1 and span.text.isascii() and span.text.isalpha():
        # "A" may be an option, an article or a variable, so only a sole mention is certain.
        mentions = _mentions(span.text, visible)
        first = next(mentions, None)
        return first if next(mentions, None) is None else None
    return next(_mentions(span.text.replace("İ", "i").lower(), lowered), None)


def _mentions(words: str, text: str) -> Iterator[int]:
    """Yield each offset at which `words` stand as whole words, and not as a part of a longer number."""
    start = -1
    for _ in range(MAX_PARTIAL_MENTIONS):
        if (start := text.find(words, start + 1)) < 0:
            return
        before, after = text[max(start - 2, 0) : start], text[start + len(words) : start + len(words) + 2]
        negated = words[0].isdigit() and before.endswith(("-", "−", ".")) and not before[:-1].isalnum()
        if not (negated or _continues(words[0], before[::-1]) or _continues(words[-1], after)):
            yield start


def _continues(edge: str, beyond: str) -> bool:
    """Return whether the characters `beyond` the `edge` of a mention belong to the same word or number."""
    if edge.isdigit() and beyond[:1] in (".", ",", "/", ":") and beyond[1:].isdigit():
        return True
    return _is_word_character(edge) and _is_word_character(beyond[:1])


def _is_word_character(character: str) -> bool:
    first, last = _LATIN_AND_GREEK_EXTENDED
    return character.isalnum() and (character < _FIRST_UNSPACED or first <= character <= last)
