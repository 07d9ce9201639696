"""Adds to FastAPI's OpenAPI document what it cannot know: the msgspec types of bodies, and our errors.

A route describes its replies with `reply` and `errors`, and its body with `request_body`.
"""

import functools
import json
import pkgutil
import re
from typing import Any

import msgspec
from fastapi import FastAPI

from saucepan.api import problems
from saucepan.api.examples import EXAMPLES

Responses = dict[int | str, dict[str, Any]]

_ERRORS = {
    401: "No valid key was sent.",
    403: "The key's role is too low, or, with no keys set, the Host is not allowed.",
    404: "There is no such session, round, profile or version, or the event feed is off.",
    408: "The body came too slowly.",
    409: "The round does not follow from what is stored. `code` says why, and `expected_round` is the next round.",
    410: "The cursor is older than the oldest event that is kept.",
    412: "The session has changed since the ETag in If-Match.",
    413: "The body is too large.",
    415: "The body is not `application/json`, plain or in gzip.",
    422: "A field or parameter is wrong; `pointer` names it. Nothing was changed.",
    429: "The tenant is over a limit. Send the request again after `Retry-After`.",
    503: "The store is unavailable or the worker is full. Send the request again after `Retry-After`.",
}
_ERRORS_OF_ANY_KEYED_ROUTE = (401, 403, 422, 429, 503)

_ANSWER = {"type": ["string", "number", "boolean", "object", "array", "null"]}
# These are read by the providers' own rules, which a schema would only half describe.
_AGENT = {
    "response": {
        "type": ["object", "array", "null"],
        "description": "The provider's response unmodified, or the list of a stream's chunks.",
    },
    "logprobs": {
        "type": ["object", "array", "null"],
        "description": "A list of alternatives' logprobs for each token, or the provider's logprobs object.",
    },
    "answer": _ANSWER,
}
_OUTCOME = {"gold": _ANSWER, "answer": _ANSWER, "also_right": {"type": "array", "items": _ANSWER}}
_OVERRIDES: dict[str, dict[str, Any]] = {
    "AgentInput": _AGENT,
    "SingleAgentInput": _AGENT,
    "OutcomeInput": _OUTCOME,
    # Many tools cannot read the `prefixItems` that msgspec writes for a pair.
    "PromiseView": {"error": {"type": ["array", "null"], "items": {"type": "number"}, "minItems": 2, "maxItems": 2}},
    "DebateInput": _OUTCOME,
}


def reply(kind: type, description: str = "Done.", headers: dict[str, str] | None = None) -> dict[str, Any]:
    """Describe a JSON reply of a msgspec type, for a route's `responses`. `headers` maps names to descriptions."""
    described: dict[str, Any] = {"description": description, "content": {"application/json": {"schema": _ref(kind)}}}
    if headers:
        described["headers"] = {
            name: {"description": text, "schema": {"type": "string"}} for name, text in headers.items()
        }
    return described


def errors(*statuses: int) -> Responses:
    """List a route's own errors, for its `responses`. Those that come with a key or a body are added for it."""
    return {status: {"description": _ERRORS[status]} for status in statuses}


def request_body(kind: type) -> dict[str, Any]:
    """Describe a JSON body of a msgspec type, for a route's `openapi_extra`."""
    examples = {title: {"value": value} for title, value in EXAMPLES.get(kind, {}).items()}
    content = {"application/json": {"schema": _ref(kind), "examples": examples}}
    responses = {str(status): described for status, described in errors(408, 413, 415).items()}
    return {"requestBody": {"required": True, "content": content}, "responses": responses}


def extend(app: FastAPI) -> None:
    """Make `app.openapi()` return FastAPI's document with our additions."""
    generate = app.openapi
    app.openapi = functools.cache(lambda: _add_schemas(_add_errors(generate())))  # type: ignore[method-assign]


def _ref(kind: type) -> dict[str, str]:
    """Return a placeholder, which `_add_schemas` replaces with a reference to the type's schema."""
    return {"$ref": f"msgspec:{kind.__module__}:{kind.__qualname__}"}


def _add_errors(document: dict[str, Any]) -> dict[str, Any]:
    for operation in (each for path in document["paths"].values() for each in path.values()):
        statuses = set(map(int, operation["responses"]))
        if "security" in operation:
            statuses.update(_ERRORS_OF_ANY_KEYED_ROUTE)
            operation["security"].append({})  # A service with no keys asks for none.
        operation["responses"] = {
            str(n): {"$ref": f"#/components/responses/{n}"} if n in _ERRORS else operation["responses"][str(n)]
            for n in sorted(statuses)
        }
    content = {problems.MEDIA_TYPE: {"schema": _ref(problems.Problem)}}
    responses: dict[str, Any] = {str(n): {"description": text, "content": content} for n, text in _ERRORS.items()}
    for status in ("429", "503"):
        responses[status]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    document["components"]["responses"] = responses
    return document


def _add_schemas(document: dict[str, Any]) -> dict[str, Any]:
    schemas, text = document["components"].pop("schemas", {}), json.dumps(document)
    names = sorted(set(re.findall(r'"msgspec:([\w.:]+)"', text)))
    kinds = [pkgutil.resolve_name(name) for name in names]
    references, added = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    for name, reference in zip(names, references, strict=True):
        text = text.replace(f'"msgspec:{name}"', json.dumps(reference["$ref"]))
    for name, properties in _OVERRIDES.items():
        added[name]["properties"] |= properties
    schemas |= msgspec.json.decode(msgspec.json.encode(added))
    resolved: dict[str, Any] = json.loads(text)
    resolved["components"]["schemas"] = {name: schemas[name] for name in sorted(_reachable(text, schemas))}
    return resolved


def _reachable(text: str, schemas: dict[str, Any]) -> set[str]:
    """Return the names of the schemas that `text` refers to, directly or through other schemas."""
    found: set[str] = set()
    while new := set(re.findall(r"components/schemas/([\w.-]+)", str([text, *map(schemas.get, found)]))) - found:
        found |= new
    return found
