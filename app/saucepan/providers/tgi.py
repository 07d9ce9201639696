"""Text Generation Inference's native /generate and /generate_stream."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from saucepan.core.limits import MAX_AGENTS
from saucepan.providers.completion import Completion, ResponseFormat
from saucepan.providers.logprobs import Alternative, Logprobs, TgiToken, add_object
from saucepan.providers.usage import usage_object


class Details(Logprobs, gc=False):
    finish_reason: str | None = None
    input_length: Any = None
    generated_tokens: Any = None


class Body(Struct, gc=False):
    generated_text: str | None = None
    details: Details | None = None
    token: TgiToken | None = None
    top_tokens: list[Alternative] | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    if not any(chunk.token for chunk in chunks):
        return [_whole(chunk) for chunk in chunks[: MAX_AGENTS + 1]]  # One too many is refused.
    completion = Completion()
    for chunk in chunks:
        if chunk.token:
            token = chunk.token.as_token()
            completion.add_text(token.token)
            completion.tokens.add_sampled([token])
            completion.tokens.add_rows([[each.logprob for each in chunk.top_tokens or ()]])
        completion.ended_by(chunk.details and chunk.details.finish_reason)
    return [completion]


def _whole(body: Body) -> Completion:
    completion = Completion()
    completion.add_text(body.generated_text)
    if body.details:
        add_object(completion.tokens, body.details)
        completion.ended_by(body.details.finish_reason)
    return completion


FORMAT = ResponseFormat(
    Body,
    ["generated_text"],
    read,
    other_usage=lambda body: body.details and usage_object(body.details.input_length, body.details.generated_tokens),
    usage_adds_up=True,
)
