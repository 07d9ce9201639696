"""The OpenAPI document, made from the routes and the very types that validate their input."""

import re
from importlib import metadata
from typing import Any

import msgspec

from saucepan.api import problems
from saucepan.api.examples import EXAMPLES
from saucepan.api.table import Operation
from saucepan.core.limits import NAME_PATTERN

_REFERENCE = "#/components/schemas/{name}"
_ERRORS = {
    401: "No valid key was sent.",
    403: "The key's role is too low, or, with no keys set, the Host is not allowed.",
    404: "There is no such session, profile or version.",
    408: "The body came too slowly.",
    409: "`round_conflict`, `round_gap` or `settings_conflict`; each has `expected_round`.",
    413: "The body is too large.",
    415: "The body is not `application/json`, plain or in gzip.",
    422: "A field or parameter is wrong; `pointer` names it. Nothing was changed.",
    503: "The store is away or the worker is full. Send the request again after `Retry-After`.",
}
_PATH_EXAMPLES = {"id": "q-17", "name": "strict"}
_ANSWER = {"type": ["string", "number", "boolean", "null"]}
# These are read by the providers' own rules, which a schema would only half describe.
_OVERRIDES: dict[str, dict[str, Any]] = {
    "AgentInput": {
        "response": {
            "type": ["object", "array", "null"],
            "description": "The provider's response unmodified, or the list of a stream's chunks.",
        },
        "logprobs": {
            "type": ["object", "array", "null"],
            "description": "A list of alternatives' logprobs for each token, or the provider's logprobs object.",
        },
        "answer": _ANSWER,
    },
    "OutcomeInput": {"gold": _ANSWER, "answer": _ANSWER},
    "DebateInput": {"gold": _ANSWER, "answer": _ANSWER},
}


def document(operations: list[Operation]) -> dict[str, Any]:
    kinds = [problems.Problem, *(k for o in operations for k in (o.returns, o.body) if isinstance(k, type))]
    references, schemas = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    for name, properties in _OVERRIDES.items():
        schemas[name]["properties"] |= properties
    reference = dict(zip(kinds, references, strict=True))

    paths: dict[str, dict[str, Any]] = {}
    for each in operations:
        paths.setdefault(each.route.path, {})[each.method.lower()] = _operation(each, reference)
    error = {problems.MEDIA_TYPE: {"schema": reference[problems.Problem]}}
    responses: dict[str, Any] = {str(n): {"description": text, "content": error} for n, text in _ERRORS.items()}
    responses["503"]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    whole = {
        "openapi": "3.1.0",
        "info": {
            "title": "Saucepan",
            "version": metadata.version("saucepan"),
            "description": metadata.metadata("saucepan")["Summary"],
        },
        "paths": paths,
        "components": {
            "schemas": {name: schemas[name] for name in sorted(_reachable([paths, responses], schemas))},
            "responses": responses,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(whole))
    return plain


def _operation(facts: Operation, reference: dict[type, Any]) -> dict[str, Any]:
    route = facts.route
    name = {"type": "string", "pattern": NAME_PATTERN}
    parameters: list[dict[str, Any]] = [
        {"name": each, "in": "path", "required": True, "schema": name, "example": _PATH_EXAMPLES[each]}
        for each in route.param_convertors
    ]
    if facts.query:
        properties = msgspec.json.schema(facts.query)["$defs"][facts.query.__name__]["properties"]
        parameters += [{"name": each, "in": "query", "schema": schema} for each, schema in properties.items()]

    success: dict[str, Any] = {"description": "Done."}
    if isinstance(facts.returns, type):
        success["content"] = {"application/json": {"schema": reference[facts.returns]}}
    elif facts.returns:
        success["content"] = {facts.returns: {}}
    responses = {"200" if facts.returns else "204": success}
    if 409 in facts.errors:
        replayed = {"description": "The round was stored already.", "schema": {"enum": ["true"]}}
        success["headers"] = {"Idempotent-Replayed": replayed}
    if facts.cached:
        parameters.append({"name": "If-None-Match", "in": "header", "schema": {"type": "string"}})
        success["headers"] = {"ETag": {"schema": {"type": "string"}}}
        responses["304"] = {"description": "Unchanged since that ETag."}
    responses |= {str(status): {"$ref": f"#/components/responses/{status}"} for status in facts.errors}

    operation: dict[str, Any] = {
        "operationId": route.name,
        "summary": route.endpoint.__doc__,
        "parameters": parameters,
    }
    if facts.body:
        examples = {title: {"value": value} for title, value in EXAMPLES[facts.body].items()}
        content = {"application/json": {"schema": reference[facts.body], "examples": examples}}
        operation["requestBody"] = {"required": True, "content": content}
    if facts.role:
        operation["description"] = f"With keys set, this needs the role `{facts.role}`."
    return operation | {"responses": responses, "security": [{"key": []}, {}] if 401 in facts.errors else []}


def _reachable(roots: object, schemas: dict[str, Any]) -> set[str]:
    found: set[str] = set()
    while new := set(re.findall(r"components/schemas/(\w+)", str([roots, *map(schemas.get, found)]))) - found:
        found |= new
    return found
