"""What Amazon Bedrock's InvokeModel returns for Llama, Titan, Cohere's Command and Claude's text completions.

Its other models use a format that has a module of its own.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.providers.completion import ByChoice, Completion, ResponseFormat
from saucepan.providers.usage import usage_object


class Generation(Struct, gc=False):
    """A text and its finish reason, under each model's names for them."""

    generation: str | None = None
    outputText: str | None = None
    completion: str | None = None
    text: str | None = None
    stop_reason: Any = None
    completionReason: Any = None
    finish_reason: Any = None
    finishReason: Any = None
    tokenCount: Any = None


class Body(Generation, gc=False):
    results: list[Generation] | None = None
    generations: list[Generation] | None = None
    is_finished: Any = None
    prompt_token_count: Any = None
    generation_token_count: Any = None
    inputTextTokenCount: Any = None
    totalOutputTextTokenCount: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(Completion, path)
    for chunk in chunks:
        for position, each in enumerate(chunk.results or chunk.generations or [chunk]):
            completion = found[position]
            completion.add_text(each.generation or each.outputText or each.completion or each.text)
            completion.ended_by(each.stop_reason or each.completionReason or each.finish_reason or each.finishReason)
            completion.expects_reason = len(chunks) > 1
    return found.in_order()


def _usage(body: Body) -> object:
    output = body.results[0].tokenCount if body.results else body.totalOutputTextTokenCount
    return usage_object(body.prompt_token_count or body.inputTextTokenCount, body.generation_token_count or output)


_SIGNATURES = [
    "generation|completion stop_reason",
    "results inputTextTokenCount",
    "outputText",
    "generations id",
    "text finish_reason|finishReason|is_finished",
]

FORMAT = ResponseFormat(Body, _SIGNATURES, read, other_usage=_usage)
