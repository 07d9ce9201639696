"""What happens around every request: its id, checks of its headers, unexpected errors, a metric and a log line."""

import logging
import random
import re
import time
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from saucepan.api import logs, problems
from saucepan.api.access import Access
from saucepan.api.metrics import Metrics
from saucepan.core.limits import MAX_HEADER_BYTES, NAME_PATTERN
from saucepan.errors import RequestError, SaucepanError, Unavailable

# An orchestrator's probes name the pod in Host, and they reveal nothing.
_PROBES = ("/healthz", "/readyz")
_QUIET = (*_PROBES, "/metrics")
_REQUEST_ID = re.compile(NAME_PATTERN)


class RequestMiddleware:
    """Pure ASGI middleware. It logs the `caller` and the `error` that a request leaves in `request.state`."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics
        self._log = logs.RequestLog()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, state = time.perf_counter(), 0, scope.setdefault("state", {})
        headers: dict[bytes, bytes] = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"").decode("latin-1")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = random.randbytes(8).hex()
        fields: dict[str, Any] = {"request_id": request_id, "method": scope["method"]}
        if scope["method"] == "HEAD":
            # Uptime monitors send HEAD, which FastAPI does not route to GET. The server leaves out the body.
            scope = {**scope, "method": "GET"}

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_reply_headers(request_id)]
            await send(message)

        try:
            _check_head_size(scope)
            if scope["path"] not in _PROBES:
                self._access.check_host(headers.get(b"host", b"").decode("latin-1"))
            await self._app(scope, receive, send_with_headers)
        except Exception as raised:
            # Starlette wraps an error that it has a handler for, if the reply has already begun.
            error = raised.__cause__ if status and isinstance(raised.__cause__, SaucepanError) else raised
            if not isinstance(error, SaucepanError):
                fields |= logs.describe(raised)
                error = SaucepanError(f"the service failed; its log has the cause under request {request_id}")
            state["error"] = error
            if status:
                # Part of an export is out. Leaving it unfinished breaks the connection, which tells the reader.
                status = error.status
            else:
                await problems.respond(error)(scope, receive, send_with_headers)
        self._report(scope, status, time.perf_counter() - started, fields)

    def _report(self, scope: Scope, status: int, seconds: float, fields: dict[str, Any]) -> None:
        # A route is named by its function and never by its path, which is the caller's text.
        route = getattr(scope.get("endpoint"), "__name__", "none")
        self._metrics.request(route, status, seconds)
        fields |= {"route": route, "status": status, "ms": round(seconds * 1e3, 2)}
        if caller := scope["state"].get("caller"):
            fields["tenant"] = caller.tenant
        if session := scope.get("path_params", {}).get("id"):
            fields["session"] = session[:128]
        # Taken out of the state, since its traceback refers to the state and to the request's body.
        if error := scope["state"].pop("error", None):
            fields["code"] = error.code
            if isinstance(error, Unavailable):
                fields["cause"] = f"{error.detail} {error.__cause__ or ''}".strip()
                if error.code == Unavailable.code:
                    self._metrics.store_errors.inc()
        level = logging.ERROR if status >= 500 else logging.DEBUG if scope["path"] in _QUIET else logging.INFO
        self._log.add(level, fields)


def _reply_headers(request_id: str) -> list[tuple[bytes, bytes]]:
    """Return the headers of every reply. Proxies set X-Request-Id too, so clients know our replies by the second."""
    id = request_id.encode()
    return [(b"x-request-id", id), (b"saucepan-request-id", id), (b"x-content-type-options", b"nosniff")]


def _check_head_size(scope: Scope) -> None:
    size = len(scope["raw_path"]) + len(scope["query_string"])
    if size + sum(len(name) + len(value) + 4 for name, value in scope["headers"]) > MAX_HEADER_BYTES:
        detail = f"the URL and headers are larger than the limit of {MAX_HEADER_BYTES >> 10} KiB"
        error = RequestError(detail, code="headers_too_large")
        error.status = 431
        raise error
