"""Finding a response's shape, and reading it.

A request is scanned once. `Document` has every shape's top-level fields: the bulky ones are typed, and the rest
are kept as raw JSON, since providers give one name different types.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from saucepan.errors import invalid
from saucepan.formats.decoding import ABSENT, decode_part
from saucepan.providers import SHAPES
from saucepan.providers.base import Completion, Shape, error_text

_MODEL_FIELDS = ("model", "modelVersion", "model_version")
_TYPES = {shape.name: {f.name: f.type for f in msgspec.structs.fields(shape.body)} for shape in SHAPES}
_BULK = {name: _TYPES[shape.name][name] for shape in SHAPES for name in shape.bulk}
_RAW = sorted(
    {*_MODEL_FIELDS, "error", "Error", "Message", "detail", "object", "type"}.union(*_TYPES.values()) - _BULK.keys()
)
# A stream's shape is known from its first few chunks.
_CHUNKS_TO_RECOGNISE = 100

if TYPE_CHECKING:
    Document = Any
else:
    Document = msgspec.defstruct(
        "Document",
        [
            *((name, kind | UnsetType, UNSET) for name, kind in _BULK.items()),
            *((n, Raw, ABSENT) for n in _RAW),
        ],
        module=__name__,
    )

# The strings in a stream are `[DONE]`, or AutoGen's pieces of a text that its last item repeats.
Response = Document | list[Document | str | None]


def read_response(response: Response, path: str) -> list[Completion]:
    """Return one completion for each choice, and at least one."""
    chunks = [c for c in response if c and not isinstance(c, str)] if isinstance(response, list) else [response]
    failure = next(filter(None, (_error(chunk, path) for chunk in chunks)), None)
    shape = next(filter(None, (_recognise(chunk, path) for chunk in chunks[:_CHUNKS_TO_RECOGNISE])), None)
    if shape is None and chunks:
        failure = failure or _server_error(chunks[0], path)
    if shape is None and failure is None and response not in ([], ["[DONE]"]):
        raise invalid(
            path,
            "is of no known shape; send the provider's JSON unmodified, or `text` with `logprobs`",
            code="unknown_response",
        )
    completions = (shape and shape.read(_bodies(shape, chunks, path), path)) or [Completion()]
    model = next(filter(None, (_string(getattr(c, name), path) for c in chunks for name in _MODEL_FIELDS)), None)
    for completion in completions:
        completion.model = completion.model or model
        if isinstance(response, list) and response[-1:] == ["[DONE]"]:
            completion.expects_reason = False
        if failure:
            completion.failure = ("provider_error", failure)
    return completions


def is_response(value: Mapping[str, Any]) -> bool:
    """Return whether a dict has the fields of some provider's response."""
    kind = value.get("type")
    return _shape_with(set(value), kind if isinstance(kind, str) else None) is not None


def _recognise(chunk: Document, path: str) -> Shape[Any] | None:
    fields = {name for name in _BULK if getattr(chunk, name) is not UNSET}
    fields.update(name for name in _RAW if getattr(chunk, name))
    return _shape_with(fields, _string(chunk.type, path))


def _shape_with(fields: set[str], kind: str | None) -> Shape[Any] | None:
    # An event is known by its type, which a shape sees as one more field.
    fields.add(f"type={kind}")
    return next((shape for shape in SHAPES if shape.recognise(fields)), None)


def _bodies(shape: Shape[Any], chunks: Sequence[Document], path: str) -> list[Any]:
    bodies = []
    for chunk in chunks:
        values = {}
        for name, kind in _TYPES[shape.name].items():
            if value := getattr(chunk, name):
                ready = name in _BULK or kind is Raw
                values[name] = value if ready else decode_part(value, kind, f"{path}.{name}")
        bodies.append(shape.body(**values))
    return bodies


def _error(chunk: Document, path: str) -> str | None:
    if chunk.error and (error := decode_part(chunk.error, Any, f"{path}.error")):
        return error_text(error)
    # vLLM, SGLang and Cohere put an error's message at the top level.
    if chunk.message and (message := _string(chunk.message, path)) and not chunk.choices:
        return error_text(message)
    return None


def _server_error(body: Document, path: str) -> str | None:
    """Return the error in a body of no shape: AWS's, Mistral's, or FastAPI's `detail`, which proxies pass on."""
    if raw := body.detail or body.Error or body.Message or (_string(body.object, path) == "error" and body.message):
        return error_text(decode_part(raw, Any, path))
    return None


def _string(raw: Raw, path: str) -> str | None:
    is_string = bool(raw) and memoryview(raw)[0] == ord('"')
    return decode_part(raw, str, path) if is_string else None
