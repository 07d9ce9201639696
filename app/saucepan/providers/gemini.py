"""Gemini and Vertex, as the REST API spells them and as the SDK dumps them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, field

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import ByChoice, Completion, ResponseFormat
from saucepan.providers.logprobs import Logprobs, add_object
from saucepan.providers.tool_calls import CUT_OFF, arguments_text

# A protobuf dump may number the reasons. All the higher numbers are filters and failures.
_NUMBERED_REASONS = {0: None, 1: "STOP", 2: "MAX_TOKENS"}


class FunctionCall(Struct, gc=False):
    name: str | None = None
    args: Raw = ABSENT
    # Vertex can stream the arguments one value at a time.
    will_continue: Any = None
    continues_camel: Any = field(default=None, name="willContinue")


class Part(Struct, gc=False):
    text: str | None = None
    thought: bool | None = None
    function_call: FunctionCall | None = None
    call_camel: FunctionCall | None = field(default=None, name="functionCall")


class Content(Struct, gc=False):
    parts: list[Part] | None = None


class Candidate(Struct, gc=False):
    index: int | None = None
    content: Content | None = None
    logprobs_result: Logprobs | None = None
    logprobs_camel: Logprobs | None = field(default=None, name="logprobsResult")
    finish_reason: Any = None
    finish_camel: Any = field(default=None, name="finishReason")


class Body(Struct, gc=False):
    candidates: list[Candidate] | None = None
    promptFeedback: Any = None
    prompt_feedback: Any = None
    # All that comes when thinking has used every token.
    usageMetadata: Any = None
    usage_metadata: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    found = ByChoice(Completion, path)
    # Every chunk of a real stream reports usage, and the last has the reason.
    reports_usage = chunks[0].usageMetadata is not None or chunks[0].usage_metadata is not None
    for chunk in chunks:
        for position, candidate in enumerate(chunk.candidates or ()):
            # Vertex leaves out an index of 0.
            completion = found[position if len(chunks) == 1 else candidate.index or 0]
            completion.index = candidate.index
            completion.expects_reason = len(chunks) > 1 and reports_usage
            _add_parts(completion, (candidate.content and candidate.content.parts) or (), len(chunks) > 1, path)
            if logprobs := candidate.logprobs_camel or candidate.logprobs_result:
                add_object(completion.tokens, logprobs)
            reason = candidate.finish_camel or candidate.finish_reason
            completion.ended_by(_NUMBERED_REASONS.get(reason, "OTHER") if isinstance(reason, int) else reason)
    if not found and any(chunk.promptFeedback or chunk.prompt_feedback for chunk in chunks):
        return [Completion(failure=("refusal", ""))]
    return found.in_order()


def _add_parts(completion: Completion, parts: Sequence[Part], streamed: bool, path: str) -> None:
    for part in parts:
        if not streamed or part.text is None or part.thought:
            completion.end_block()
        if not part.thought:
            completion.add_text(part.text)
        if call := part.call_camel or part.function_call:
            # Arguments that come one value at a time are not put together, so the call abstains.
            in_pieces = call.will_continue or call.continues_camel
            completion.calls.add(call.name, CUT_OFF if in_pieces else arguments_text(call.args, path) or "{}")


FORMAT = ResponseFormat(
    Body,
    ["candidates|promptFeedback|prompt_feedback|usageMetadata"],
    read,
    bulk=("candidates",),
    other_usage=lambda body: body.usageMetadata or body.usage_metadata,
)
