"""Reading an answer that a caller names: a gold answer, a judged one, or one put to the gate."""

from saucepan.core.records import Answer
from saucepan.core.settings import AnswerKind, ReadingOptions
from saucepan.errors import invalid
from saucepan.reading import answers

_EXAMPLES: dict[AnswerKind, str] = {"choice": "one letter, such as B", "number": "a number, such as 12.5"}


def named_answer(text: str, options: ReadingOptions, field: str) -> Answer:
    if (answer := answers.parse(text, options)) is None:
        kind = options.answer_kind
        raise invalid(field, f"is not an answer of kind {kind}; send {_EXAMPLES.get(kind, 'one that is not blank')}")
    return answer
