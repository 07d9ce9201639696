"""Finding a response's format, and reading it.

A request is scanned once. `Document` has every format's top-level fields: the bulky ones are typed, and the rest
are kept as raw JSON, since providers give one name different types.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from saucepan.errors import invalid
from saucepan.formats.decoding import decode_part
from saucepan.providers import (
    anthropic,
    autogen,
    bedrock,
    bedrock_invoke,
    cohere,
    gemini,
    gemini_interactions,
    langchain,
    llamacpp,
    mistral_conversations,
    ollama,
    openai_chat,
    openai_responses,
    pydantic_ai,
    sglang,
    tgi,
    vllm,
)
from saucepan.providers.completion import Completion, ResponseFormat, error_text
from saucepan.providers.finish_reasons import UNFINISHED
from saucepan.providers.usage import UsageReport

# The first that recognises a response reads it, so the more particular come first.
FORMATS: tuple[ResponseFormat[Any], ...] = (
    openai_chat.FORMAT,
    openai_chat.CHOICE_FORMAT,
    gemini.FORMAT,
    gemini_interactions.FORMAT,
    mistral_conversations.FORMAT,
    langchain.FORMAT,
    pydantic_ai.FORMAT,
    bedrock.FORMAT,
    sglang.FORMAT,
    llamacpp.FORMAT,
    ollama.FORMAT,
    tgi.FORMAT,
    openai_responses.FORMAT,
    vllm.FORMAT,
    cohere.FORMAT,
    autogen.FORMAT,
    anthropic.FORMAT,
    bedrock_invoke.FORMAT,
)

_MODEL_FIELDS = ("model", "modelVersion", "model_version")
_ID_FIELDS = ("id", "responseId", "response_id", "provider_response_id")
_ERROR_FIELDS = ("error", "Error", "Message", "detail", "object")
# InvokeModel adds these to the body of any model.
_BEDROCK_FIELDS = {
    "bedrock_metrics": "amazon-bedrock-invocationMetrics",
    "bedrock_guardrail": "amazon-bedrock-guardrailAction",
}
_TYPES = {each.body: {f.name: f.type for f in msgspec.structs.fields(each.body)} for each in FORMATS}
_BULK = {name: _TYPES[each.body][name] for each in FORMATS for name in each.bulk}
_IN_ANY_FORMAT = (*_MODEL_FIELDS, *_ID_FIELDS, *_ERROR_FIELDS, *_BEDROCK_FIELDS, "type", "usage", "service_tier")
_RAW = sorted(set(_IN_ANY_FORMAT).union(*_TYPES.values()) - _BULK.keys())
# A stream's format is known from its first few chunks.
_CHUNKS_TO_RECOGNISE = 100

if TYPE_CHECKING:
    Document = Any
else:
    Document = msgspec.defstruct(
        "Document",
        [
            *((name, kind | UnsetType, UNSET) for name, kind in _BULK.items()),
            *((name, Raw, None) for name in _RAW),
        ],
        module=__name__,
        gc=False,
        rename=_BEDROCK_FIELDS,
    )

# The strings in a stream are `[DONE]`, or AutoGen's pieces of a text that its last item repeats.
Response = Document | list[Document | str | None]


def read_response(response: Response, path: str) -> list[Completion]:
    """Return one completion for each choice, and at least one."""
    chunks = [c for c in response if c and not isinstance(c, str)] if isinstance(response, list) else [response]
    if (response_format := _format_of(chunks, path)) is None and chunks and all(map(_is_wrapper, chunks)):
        chunks = [decode_part(chunk.data, Document, f"{path}.data") for chunk in chunks]
        response_format = _format_of(chunks, path)
    failure = next(filter(None, (_error(chunk, path) for chunk in chunks if chunk.error or chunk.message)), None)
    if response_format is None and chunks:
        failure = failure or _server_error(chunks[0], path)
    if response_format is None and failure is None and response not in ([], ["[DONE]"]):
        raise invalid(
            path,
            "is of no known format; send the provider's JSON unmodified, or `text` with `logprobs`",
            code="unknown_response",
        )
    bodies = _bodies(response_format, chunks, path) if response_format else []
    completions = (response_format and response_format.read(bodies, path)) or [Completion()]
    model, id = _first_string(chunks, _MODEL_FIELDS, path), _first_string(chunks, _ID_FIELDS, path)
    for position, completion in enumerate(completions):
        completion.model = completion.model or model
        if own_id := completion.id or id:
            # A choice that is sent apart from the others still has its own index.
            completion.id = f"{own_id}/{position if len(completions) > 1 else completion.index or 0}"
        if isinstance(response, list) and response[-1:] == ["[DONE]"]:
            completion.expects_reason = False
        if failure:
            completion.failure = ("provider_error", failure)
        elif chunks and _string(chunks[-1].bedrock_guardrail, path) == "INTERVENED":
            completion.failure = ("refusal", "")
    if response_format:
        report = _usage_report(response_format, chunks, bodies, path)
        report.is_incomplete |= any(each.cut_short_by == UNFINISHED for each in completions)
        usage = report.usage()
        for completion in completions:
            completion.usage = usage
    return completions


def is_response(value: Mapping[str, Any]) -> bool:
    """Return whether a dict has the fields of some provider's response."""
    kind = value.get("type")
    return _format_with(set(value), kind if isinstance(kind, str) else None) is not None


def _format_of(chunks: Sequence[Document], path: str) -> ResponseFormat[Any] | None:
    return next(filter(None, (_recognise(chunk, path) for chunk in chunks[:_CHUNKS_TO_RECOGNISE])), None)


def _is_wrapper(chunk: Document) -> bool:
    """Return whether a chunk holds an object as its `data`, which is how Mistral's SDKs hand out a stream."""
    return bool(chunk.data) and memoryview(chunk.data)[0] == ord("{")


def _recognise(chunk: Document, path: str) -> ResponseFormat[Any] | None:
    fields = {name for name in _BULK if getattr(chunk, name) is not UNSET}
    fields.update(name for name in _RAW if getattr(chunk, name))
    return _format_with(fields, _string(chunk.type, path))


def _format_with(fields: set[str], kind: str | None) -> ResponseFormat[Any] | None:
    fields.add(f"type={kind}")
    return next((each for each in FORMATS for signature in each.signatures if _has(fields, signature)), None)


def _has(fields: set[str], signature: str) -> bool:
    return all(fields.intersection(alternatives.split("|")) for alternatives in signature.split())


def _bodies(response_format: ResponseFormat[Any], chunks: Sequence[Document], path: str) -> list[Any]:
    bodies = []
    types = [(name, kind, name in _BULK or kind is Raw) for name, kind in _TYPES[response_format.body].items()]
    for chunk in chunks:
        values = {}
        for name, kind, ready in types:
            if value := getattr(chunk, name):
                values[name] = value if ready else decode_part(value, kind, f"{path}.{name}")
        bodies.append(response_format.body(**values))
    return bodies


def _usage_report(
    response_format: ResponseFormat[Any], chunks: Sequence[Document], bodies: Sequence[Any], path: str
) -> UsageReport:
    report = UsageReport()
    for chunk, body in zip(chunks, bodies, strict=True):
        if response_format.other_usage and (usage := response_format.other_usage(body)):
            report.add(usage, is_increment=response_format.usage_adds_up)
        if (raw := chunk.usage or chunk.bedrock_metrics) and len(raw) > len(b"null"):
            report.add(decode_part(raw, Any, f"{path}.usage"))
    report.add({"service_tier": _string(chunks[-1].service_tier, path)})
    return report


def _error(chunk: Document, path: str) -> str | None:
    if chunk.error and (error := decode_part(chunk.error, Any, f"{path}.error")):
        return error_text(error)
    # vLLM, SGLang and Cohere put an error's message at the top level.
    if chunk.message and (message := _string(chunk.message, path)) and not chunk.choices:
        return error_text(message)
    return None


def _server_error(body: Document, path: str) -> str | None:
    """Return the error in a body of no format: AWS's, Mistral's, or FastAPI's `detail`, which proxies pass on."""
    if raw := body.detail or body.Error or body.Message or (_string(body.object, path) == "error" and body.message):
        return error_text(decode_part(raw, Any, path))
    return None


def _first_string(chunks: Sequence[Document], names: Sequence[str], path: str) -> str | None:
    values = (getattr(chunk, name) for chunk in chunks[:_CHUNKS_TO_RECOGNISE] for name in names)
    return next(filter(None, (_string(raw, path) for raw in values if raw)), None)


def _string(raw: Raw | None, path: str) -> str | None:
    return decode_part(raw, str, path) if raw and memoryview(raw)[0] == ord('"') else None
