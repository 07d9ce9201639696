"""The logprob of an answer: the sum over the tokens that first spell it."""

from collections.abc import Iterator, Sequence

from saucepan.answers import reasoning
from saucepan.core.records import Span
from saucepan.providers.alignment import Range, tokens_that_spell
from saucepan.providers.entropy import UNMEASURED
from saucepan.providers.tokens import Tokens
from saucepan.providers.tool_calls import ToolCall

# These bound the search in a text that was made to be slow. Past them the result is null.
MAX_SEARCHED_CHARS = 50_000_000
CHARS_PER_CANDIDATE = 4

# Thai, Chinese and the scripts between them in Unicode put no spaces between words.
_FIRST_UNSPACED = "\u0e00"
_LATIN_AND_GREEK_EXTENDED = ("\u1e00", "\u1fff")


def logprob_in_text(spans: Sequence[Span], text: str, tokens: Tokens) -> float | None:
    """Return the sum for `spans`, or None if their tokens cannot be told with certainty or were not measured."""
    return _sum(_locate(spans, _blank_reasoning(text)), text, tokens)


def logprob_in_call(spans: Sequence[Span], call: ToolCall, tokens: Tokens, *, with_name: bool) -> float | None:
    """Return the sum for `spans` of a call's arguments. Open servers list a call's tokens, and hosted ones do not."""
    spelled = "".join([token.token for token in tokens.sequence if isinstance(token.token, str)])
    if (offset := spelled.rfind(call.arguments)) < 0 or not (found := _locate(spans, call.arguments)):
        return None
    ranges = [(offset + start, offset + end) for start, end in found]
    if with_name:
        if (start := spelled.rfind(call.name, 0, offset)) < 0:
            return None
        ranges.insert(0, (start, start + len(call.name)))
    return _sum(ranges, spelled, tokens)


def _sum(ranges: Sequence[Range] | None, text: str, tokens: Tokens) -> float | None:
    if not ranges or not (spelling := tokens_that_spell(tokens.sequence, text, ranges)):
        return None
    logprobs = [token.logprob for token in spelling if isinstance(token.logprob, float) and token.logprob > UNMEASURED]
    # With speculative decoding, llama.cpp gives the drafted tokens a logprob of 0 and no alternatives.
    drafted = 0 in logprobs and 0 < len(tokens.widths) < len(tokens.sampled) - 1
    if drafted or len(logprobs) < len(spelling):
        return None
    return max(min(sum(logprobs), 0.0), UNMEASURED)


def _blank_reasoning(text: str) -> str:
    """Return the text with spaces in place of its reasoning, so that offsets stay the same."""
    parts, position = [], 0
    for start, end in reasoning.visible(text).pieces:
        parts += [" " * (start - position), text[start:end]]
        position = end
    return "".join(parts)


def _locate(spans: Sequence[Span], visible: str) -> list[Range] | None:
    """Return where the spans are, sorted and without overlaps, or None if any is missing."""
    if len(spans) * len(visible) > MAX_SEARCHED_CHARS:
        return None
    # Lower-casing must keep the offsets, and only this letter becomes two.
    lowered = visible.replace("İ", "i").lower()
    budget = iter(range(4 * len(spans) + len(visible) // CHARS_PER_CANDIDATE))
    found: list[Range] = []
    first_word = None
    for span in sorted(spans, key=_is_unplaced_letter):
        if _is_unplaced_letter(span):
            start = _start_of_letter(span.text, visible, first_word, budget)
        else:
            start = _start_of(span, visible, lowered, budget)
            first_word = start if first_word is None else first_word
        if start is None:
            return None
        found.append((start, start + len(span.text)))
    ranges: list[Range] = []
    for start, end in sorted(found):
        if ranges and start < ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        else:
            ranges.append((start, end))
    return ranges


def _start_of(span: Span, visible: str, lowered: str, budget: Iterator[int]) -> int | None:
    if not span.text:
        return None
    if span.start is not None:
        return span.start if visible.startswith(span.text, span.start) else None
    return next(_mentions(span.text.replace("İ", "i").lower(), lowered, budget), None)


def _is_unplaced_letter(span: Span) -> bool:
    return span.start is None and len(span.text) == 1 and span.text.isascii() and span.text.isalpha()


def _start_of_letter(letter: str, visible: str, first_word: int | None, budget: Iterator[int]) -> int | None:
    """Return the mention nearest to the answer's first word, as in "Vitamin A", or else the only one.

    With no word beside it, an "A" may be an option, an article or a variable.
    """
    mentions = list(_mentions(letter, visible, budget))
    if not mentions or next(budget, None) is None:
        return None
    if first_word is None:
        return mentions[0] if len(mentions) == 1 else None
    return min(mentions, key=lambda start: abs(start - first_word))


def _mentions(words: str, text: str, budget: Iterator[int]) -> Iterator[int]:
    """Yield each offset at which `words` stand as whole words, and not as a part of a longer number."""
    start = -1
    for _ in budget:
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
