"""What happens around every request: its id, the Host check, authentication, errors, a metric and a log line."""

import logging
import os
import time
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from saucepan.api import logs, problems
from saucepan.api.context import NAME, Parts
from saucepan.errors import SaucepanError, Unavailable

# An orchestrator's probes name the pod in Host, and they reveal nothing.
_PROBES = ("/healthz", "/readyz")
_QUIET = (*_PROBES, "/metrics")


class Edge:
    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app = app
        self._parts = parts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0
        headers: dict[bytes, bytes] = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"").decode("latin-1")
        if not NAME.fullmatch(request_id):
            request_id = os.urandom(8).hex()
        fields: dict[str, Any] = {"request_id": request_id}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = ((b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff"))
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            self._admit(scope, headers)
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            if not isinstance(error, SaucepanError):
                fields |= logs.describe(error)
                error = SaucepanError(f"the service failed; its log has the cause under request {request_id}")
            scope["saucepan.error"] = error
            if status:
                # Part of an export is out. Leaving it unfinished breaks the connection, which tells the reader.
                status = error.status
            else:
                await problems.respond(error)(scope, receive, send_with_id)
        self._report(scope, status, time.perf_counter() - started, fields)

    def _admit(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        scope["saucepan.parts"], access = self._parts, self._parts.access
        if scope["path"] not in _PROBES:
            access.check_host(headers.get(b"host", b"").decode("latin-1"))
        if scope["path"].startswith("/v1/"):
            scope["saucepan.caller"] = access.caller(headers.get(b"authorization", b"").decode("latin-1"))

    def _report(self, scope: Scope, status: int, seconds: float, fields: dict[str, Any]) -> None:
        # Named by its handler and never by its path, which is the caller's text.
        route = getattr(scope.get("endpoint"), "__name__", "none")
        self._parts.metrics.request(route, status, seconds)
        fields |= {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1e3, 2)}
        if caller := scope.get("saucepan.caller"):
            fields["tenant"] = caller.tenant
        if session := scope.get("path_params", {}).get("id"):
            fields["session"] = session[:128]
        if error := scope.get("saucepan.error"):
            fields["code"] = error.code
            if isinstance(error, Unavailable):
                fields["cause"] = f"{error.detail} {error.__cause__ or ''}".strip()
                if error.code == Unavailable.code:
                    self._parts.metrics.store_errors.inc()
        level = logging.ERROR if status >= 500 else logging.DEBUG if scope["path"] in _QUIET else logging.INFO
        logs.write(level, "request", fields)
