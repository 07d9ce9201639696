"""What the agents and DyLAN's ranker are asked."""

import re
from collections.abc import Sequence

from saucepan.core.settings import AnswerKind

# No placeholder such as "N" stands in these, since a small model would copy it.
_ENDINGS: dict[AnswerKind, str] = {
    "choice": '"The answer is" and the letter of your option in brackets',
    "number": '"The answer is" and a number',
    "math": "your final answer in \\boxed{}",
    "text": '"The answer is" and your answer in a few words',
    "auto": '"The answer is" and your answer',
}


def opening(question: str, kind: AnswerKind) -> str:
    return f"{question}\n\nThink it through briefly, and end with {_ENDINGS[kind]}."


def rebuttal(question: str, others: Sequence[str], kind: AnswerKind) -> str:
    if not others:
        return f"Check your reasoning, and answer again. {opening(question, kind)}"
    replies = "\n\n".join(f"Another agent replied:\n{text}" for text in others)
    return f"{replies}\n\nWeigh their reasoning against yours, and answer again. {opening(question, kind)}"


def ranking(question: str, replies: Sequence[str]) -> str:
    listed = "\n\n".join(f"Reply {number}:\n{text}" for number, text in enumerate(replies, 1))
    return f"Question: {question}\n\n{listed}\n\nWhich two replies are best? End with their numbers, like [1, 2]."


def ranked(text: str, count: int) -> list[int] | None:
    """The two places, from 0, that the ranker chose last."""
    pairs = re.findall(r"(?<![\d.])(\d{1,2})\s{0,2}(?:,|and|&)\s{0,2}(?:Reply\s)?(\d{1,2})(?!\d)", text, re.I)
    for pair in reversed(pairs):
        if len(places := {int(each) - 1 for each in pair}) == 2 and places <= set(range(count)):
            return sorted(places)
    return None
