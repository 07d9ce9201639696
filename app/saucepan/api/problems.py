"""Errors as RFC 9457 problems, and the exception handlers that send them."""

import math
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from msgspec import UNSET, Struct, UnsetType
from starlette.exceptions import HTTPException

from saucepan.api.dependencies import resources
from saucepan.api.parameters import invalid_parameter
from saucepan.api.responses import StructResponse
from saucepan.core.limits import NAME_PATTERN
from saucepan.errors import Conflict, Invalid, RequestError, SaucepanError, TooManyRequests, Unauthorized
from saucepan.verdict import Verdict

MEDIA_TYPE = "application/problem+json"

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    # The rest of the body has not been read, and may never come.
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


class Problem(Struct, frozen=True):
    """What went wrong. Programs should match on `code`; `pointer` is the JSON pointer of a bad field."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    pointer: str | UnsetType = UNSET
    expected_round: int | UnsetType = UNSET
    verdict: Verdict | UnsetType = UNSET


def respond(error: SaucepanError) -> Response:
    conflict = error if isinstance(error, Conflict) else None
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        code=error.code,
        detail=error.detail,
        pointer=UNSET if error.pointer is None else error.pointer,
        expected_round=conflict.expected_round if conflict else UNSET,
        verdict=(conflict and conflict.verdict) or UNSET,
    )
    headers = _HEADERS.get(error.status)
    if isinstance(error, TooManyRequests):
        headers = {"Retry-After": str(math.ceil(error.retry_after))}
    return StructResponse(problem, error.status, headers, MEDIA_TYPE)


def as_invalid(error: RequestValidationError) -> Invalid:
    """Return the first fault in a request's parameters."""
    fault = error.errors()[0]
    place, name = fault["loc"][0], "".join(map(str, fault["loc"][1:2]))[:100]
    if fault["type"] == "value_error":
        complaint = str(fault["ctx"]["error"])
    elif fault.get("ctx", {}).get("pattern") == NAME_PATTERN:
        complaint = "must be 1 to 128 characters from A-Za-z0-9._:-"
    else:
        complaint = f"is invalid: {fault['msg'][:1].lower()}{fault['msg'][1:]}"
    if place == "path":
        return Invalid(f"the {name} in the path {complaint}")
    return invalid_parameter(name, complaint, place)


def add_exception_handlers(app: FastAPI) -> None:
    @app.exception_handler(SaucepanError)
    async def saucepan_error(request: Request, error: SaucepanError) -> Response:
        request.state.error = error
        return respond(error)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        return await saucepan_error(request, as_invalid(error))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        if request.scope["path"].startswith("/v1/"):
            try:
                resources(request).access.caller(request.headers.get("authorization", ""))
            except Unauthorized as unauthorized:
                return await saucepan_error(request, unauthorized)
        refusal = RequestError("no route takes this method and path; /docs lists them", code="no_route")
        refusal.status = error.status_code
        response = await saucepan_error(request, refusal)
        if error.status_code == 405:
            response.headers["Allow"] = _allowed_methods(request)
        return response


def _allowed_methods(request: Request) -> str:
    """Return the methods of every route with the request's path. Starlette names those of the first only."""
    routes = (each for each in iter_route_contexts(request.app.routes) if each.path_regex.match(request.scope["path"]))
    methods = {method for route in routes for method in route.methods or ["GET"]}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
