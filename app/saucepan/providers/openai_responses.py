"""OpenAI's Responses API, whole or as its events."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT, decode_part
from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.content import Block, Content, add_content
from saucepan.providers.logprobs import add_any, add_entries
from saucepan.providers.tool_calls import CUT_OFF, arguments_text, free_text_arguments

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# Tools that OpenAI defines and that the caller can run.
_BUILT_IN_CALLS = ("computer_call", "local_shell_call", "shell_call", "apply_patch_call", "tool_search_call")


class Item(Struct, gc=False):
    type: str = ""
    content: Content = None
    phase: Any = None
    status: Any = None
    name: Any = None
    arguments: Raw = ABSENT
    input: Any = None
    action: Raw = ABSENT
    actions: Raw = ABSENT
    operation: Raw = ABSENT
    call_id: str | None = None
    execution: Any = None
    environment: Any = None


class Body(Struct, gc=False):
    id: str | None = None
    output: list[Item] | None = None
    model: Any = None
    error: Any = None
    status: Any = None
    incomplete_details: Any = None
    type: Any = None
    response: Raw = ABSENT
    item: Raw = ABSENT
    delta: Any = None
    logprobs: Raw = ABSENT
    message: Any = None
    output_index: int | None = None
    content_index: int | None = None
    sequence_number: Any = None


class Billed(Struct, gc=False):
    usage: Any = None
    service_tier: Any = None


def read(chunks: Sequence[Body], path: str) -> list[Completion]:
    # A stream carries each token four times: read the finished response, or else the deltas.
    whole = None
    for chunk in chunks:
        if chunk.output is not None:
            whole = _whole(chunk, path)
        elif chunk.type in _LAST_EVENTS and chunk.response:
            whole = _whole(decode_part(chunk.response, Body, path), path)
            whole.ended_by(chunk.type.removeprefix("response."))
    if whole and (whole.tokens or whole.failure or len(chunks) == 1):
        return [whole]
    streamed = _streamed(chunks, path)
    if whole is None:
        return [streamed]
    if whole.text or whole.calls:
        whole.tokens, whole.failure = streamed.tokens, streamed.failure
        return [whole]
    streamed.id, streamed.model, streamed.reason = whole.id, whole.model, whole.reason
    return [streamed]


def _whole(response: Body, path: str) -> Completion:
    completion = Completion(id=response.id, model=response.model if isinstance(response.model, str) else None)
    completion.ended_by(response.incomplete_details)
    completion.ended_by(response.status)
    for item in _without_hosted_calls(response.output or ()):
        if item.type == "message":
            _add_message(completion, item)
        elif item.type == "function_call":
            completion.calls.add(item.name, arguments_text(item.arguments, path))
        elif not _add_other_call(completion, item, path):
            continue
        if item.status == "incomplete":
            completion.ended_by(item.status)
    if response.error:
        completion.failure = ("provider_error", error_text(response.error))
    return completion


def _without_hosted_calls(items: Sequence[Item]) -> Iterator[Item]:
    """Leave out the calls that the provider runs itself, of any tool. They are steps on the way to the reply."""
    answered = {item.call_id for item in items if item.call_id and item.type.endswith("_output")}
    for item in items:
        in_container = isinstance(item.environment, dict) and item.environment.get("type") not in (None, "local")
        if not (item.call_id in answered or item.execution == "server" or in_container):
            yield item


def _add_message(completion: Completion, item: Item) -> None:
    parts = item.content if isinstance(item.content, list) else [item.content or ""]
    for block in (Block(text=part) if isinstance(part, str) else part for part in parts):
        block.phase = item.phase
        add_content(completion, [block])
        add_entries(completion.tokens, block.logprobs or ())
        if block.type == "refusal":
            completion.failure = ("refusal", "")


def _add_other_call(completion: Completion, item: Item, path: str) -> bool:
    """Add the call of a custom or built-in tool, and return whether the item is one."""
    if item.type == "custom_tool_call":
        completion.calls.add(item.name, free_text_arguments(item.input))
    elif item.type == "mcp_approval_request":
        completion.calls.add(item.name, arguments_text(item.arguments, path))
    elif item.type in _BUILT_IN_CALLS:
        texts = (arguments_text(raw, path) for raw in (item.action, item.actions, item.operation, item.arguments))
        completion.calls.add(item.type, next(filter(None, texts), CUT_OFF))
    else:
        return False
    return True


def _streamed(chunks: Sequence[Body], path: str) -> Completion:
    completion = Completion(expects_reason=chunks[0].type == "response.created")
    commentary, block, done = set(), None, []
    for chunk in chunks:
        if chunk.type == "response.output_text.delta" and isinstance(chunk.delta, str):
            if block != (block := (chunk.output_index, chunk.content_index)):
                completion.end_block()
            completion.add_text(chunk.delta, commentary=chunk.output_index in commentary)
            add_any(completion.tokens, chunk.logprobs, path)
        elif chunk.type == "response.output_item.added" and chunk.item:
            item = decode_part(chunk.item, Item, f"{path}.item")
            if item.phase == "commentary":
                commentary.add(chunk.output_index)
            elif item.type == "function_call":
                completion.calls.add_fragment(chunk.output_index, item.name, arguments_text(item.arguments, path))
        elif chunk.type == "response.function_call_arguments.delta" and isinstance(chunk.delta, str):
            completion.calls.add_fragment(chunk.output_index, None, chunk.delta)
        elif chunk.type == "response.output_item.done" and chunk.item and not completion.tokens:
            done.append(decode_part(chunk.item, Item, f"{path}.item"))
        elif chunk.type == "response.refusal.delta":
            completion.failure = ("refusal", "")
        elif chunk.type == "error":
            completion.failure = ("provider_error", error_text(chunk.message))
    for item in _without_hosted_calls(done):
        _add_other_call(completion, item, path)
    return completion


def _usage_of_last_event(event: Body) -> object:
    if event.type not in _LAST_EVENTS or not event.response:
        return None
    billed = decode_part(event.response, Billed, "response")
    return isinstance(billed.usage, dict) and billed.usage | {"service_tier": billed.service_tier}


FORMAT = ResponseFormat(
    Body,
    ["output", "type response|output_index|sequence_number"],
    read,
    other_usage=_usage_of_last_event,
)
