"""Gemini's Interactions API, whole or as its events. It has no logprobs."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT
from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.content import Content, add_content
from saucepan.providers.tool_calls import arguments_text


class Step(Struct, gc=False):
    """A step, or a part of one in a stream. The API's first version listed blocks of text as `outputs` instead."""

    type: str = ""
    content: Content = None
    text: str | None = None
    name: str | None = None
    arguments: Raw = ABSENT
    error: Any = None


class Interaction(Struct, gc=False):
    status: Any = None
    model: Any = None
    steps: list[Step] | None = None
    outputs: list[Step] | None = None
    usage: Any = None


class Body(Interaction, gc=False):
    event_type: Any = None
    interaction: Interaction | None = None
    index: int | None = None
    step: Step | None = None
    delta: Step | None = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    whole = next((each for chunk in chunks[::-1] if (each := chunk.interaction or chunk).status), Interaction())
    model = next((model for chunk in chunks if isinstance(model := (chunk.interaction or chunk).model, str)), None)
    completion = Completion(model=model, expects_reason=chunks[0].event_type is not None)
    if steps := whole.steps or whole.outputs:
        # A stored interaction also lists its input.
        start = max((place + 1 for place, step in enumerate(steps) if step.type in _INPUTS), default=0)
        for place, step in enumerate(steps[start:]):
            _begin_step(completion, place, step, path)
    else:
        _add_events(completion, chunks, path)
    completion.ended_by("tool_calls" if whole.status == "requires_action" else whole.status)
    return [completion]


def _add_events(completion: Completion, events: Sequence[Body], path: str) -> None:
    not_reply = set()
    for event in events:
        if event.step:
            _begin_step(completion, event.index, event.step, path)
            if event.step.type != "model_output":
                not_reply.add(event.index)
        elif (delta := event.delta) and delta.type == "text" and event.index not in not_reply:
            completion.add_text(delta.text)
        elif delta and delta.type == "arguments_delta":
            completion.calls.continue_call(event.index, arguments_text(delta.arguments, path))
        elif delta and delta.type == "function_call":
            _begin_step(completion, event.index, delta, path)


def _begin_step(completion: Completion, index: int | None, step: Step, path: str) -> None:
    completion.end_block()
    if step.type in ("model_output", "text"):
        add_content(completion, step.content or step.text)
        if step.error:
            completion.failure = ("provider_error", error_text(step.error))
    elif step.type == "function_call":
        completion.calls.begin_call(index, step.name, arguments_text(step.arguments, path))


_INPUTS = ("user_input", "function_result")

FORMAT = ResponseFormat(
    Body,
    ["id status steps|outputs model|usage", "event_type interaction|step|delta"],
    read,
    other_usage=lambda body: body.interaction and body.interaction.usage,
)
