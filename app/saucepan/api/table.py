"""The table of routes, from which both the router and the OpenAPI document are made."""

import functools
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from saucepan.api.access import Role

Handler = Callable[[Request], Awaitable[Response]]


class Operation(NamedTuple):
    """`returns` is a type, a media type, or None for no content."""

    method: str
    route: Route
    returns: type | str | None
    body: type | None
    query: type | None
    errors: list[int]
    role: Role | None
    cached: bool


class Table:
    def __init__(self) -> None:
        self.operations: list[Operation] = []

    def route(
        self,
        method: str,
        path: str,
        returns: type | str | None,
        *,
        body: type | None = None,
        query: type | None = None,
        errors: tuple[int, ...] = (),
        role: Role | None = None,
        cached: bool = False,
    ) -> Callable[[Handler], Handler]:
        """Add a handler. One with a `role` runs only for a caller that has it."""
        statuses = sorted({*errors, *((401, 403, 422, 503) if role else ()), *((408, 413, 415) if body else ())})

        def add(handler: Handler) -> Handler:
            @functools.wraps(handler)
            async def guarded(request: Request) -> Response:
                if role:
                    request.scope["saucepan.caller"].require(role)
                return await handler(request)

            route = Route(path, guarded, methods=[method])
            self.operations.append(Operation(method, route, returns, body, query, statuses, role, cached))
            return handler

        return add
