"""What the agents and DyLAN's ranker are asked."""

import re
from collections.abc import Sequence

from saucepan.core.settings import AnswerKind, Settings

# No placeholder such as "N" stands in these, since a small model would copy it.
_ENDINGS: dict[AnswerKind, str] = {
    "choice": '"The answer is" and the letter of your option in brackets',
    "number": '"The answer is" and a number',
    "math": "your final answer in \\boxed{}",
    "text": '"The answer is" and your answer in a few words',
    "meaning": '"The answer is" and your answer in a few words',
    "json": "your final answer as JSON",
    "auto": '"The answer is" and your answer',
}


def opening(question: str, settings: Settings, *, has_letters: bool = False) -> str:
    """Return the question, followed by how to give an answer that these settings can read."""
    return f"{question}\n\nThink it through briefly, and end with {_ending(settings, has_letters)}."


def _ending(settings: Settings, has_letters: bool) -> str:
    if settings.answer_pattern:
        return f"your answer in a form that matches the regular expression {settings.answer_pattern}"
    if settings.answer_kind == "json" and settings.answer_fields:
        return f"your final answer as a JSON object with these fields: {', '.join(settings.answer_fields)}"
    if (options := settings.answer_options) and settings.answer_kind != "json":
        listed = [f"({letter}) {text}" for letter, text in options.items()] if isinstance(options, dict) else options
        return f'"The answer is" and one of these: {"; ".join(listed)}'
    return _ENDINGS["choice" if has_letters else settings.answer_kind]


def rebuttal(opening_prompt: str, others: Sequence[str]) -> str:
    if not others:
        return f"Check your reasoning, and answer again. {opening_prompt}"
    replies = "\n\n".join(f"Another agent replied:\n{text}" for text in others)
    return f"{replies}\n\nWeigh their reasoning against yours, and answer again. {opening_prompt}"


def ranking(question: str, replies: Sequence[str]) -> str:
    listed = "\n\n".join(f"Reply {number}:\n{text}" for number, text in enumerate(replies, 1))
    return f"Question: {question}\n\n{listed}\n\nWhich two replies are best? End with their numbers, like [1, 2]."


def ranked(text: str, count: int) -> list[int] | None:
    """Return the positions, from 0, of the last two replies that the ranker chose."""
    pairs = re.findall(r"(?<![\d.])(\d{1,2})\s{0,2}(?:,|and|&)\s{0,2}(?:Reply\s)?(\d{1,2})(?!\d)", text, re.I)
    for pair in reversed(pairs):
        if len(places := {int(each) - 1 for each in pair}) == 2 and places <= set(range(count)):
            return sorted(places)
    return None
