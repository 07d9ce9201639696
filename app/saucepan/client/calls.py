"""Requests and their retries, written once for both clients.

A call is a generator that does no I/O. It yields a request and is sent the response or the transport's
error, or it yields a number of seconds to sleep.
"""

import os
import random
import time
from collections.abc import Generator, Mapping
from typing import Any, TypeVar

import httpx
import msgspec

from saucepan import errors
from saucepan.errors import Conflict, Invalid, RequestError, SaucepanError, Unavailable
from saucepan.verdict import Verdict

T = TypeVar("T")
Step = httpx.Request | float
Outcome = httpx.Response | Exception | None
Call = Generator[Step, Outcome, T]

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0

_REFUSALS = {kind.status: kind for kind in errors.RequestError.__subclasses__()}
_HINTS = {
    "unauthorized": "; pass api_key, or set SAUCEPAN_API_KEY",
    "no_route": "; the client takes the service's URL with no /v1",
}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class _Problem(msgspec.Struct):
    detail: str
    code: str
    pointer: str | None = None
    expected_round: int = 1
    verdict: Verdict | None = None


class Endpoint:
    """Where the service is, and how long a call to it may take in all."""

    def __init__(self, url: str, api_key: str | None, timeout: float) -> None:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise Invalid("the service's URL must be like http://127.0.0.1:8000")
        key = (api_key or os.environ.get("SAUCEPAN_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise Invalid("the API key must be printable ASCII")
        self.timeout = timeout
        self._url = url.rstrip("/")
        self._shown = f"{parsed.scheme}://{parsed.netloc.decode()}"
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def deadline(self) -> float:
        return time.monotonic() + self.timeout

    def request(
        self,
        method: str,
        path: str,
        seconds: float,
        body: bytes | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> httpx.Request:
        timeout = {"timeout": httpx.Timeout(seconds).as_dict()}
        url = self._url + path
        return httpx.Request(
            method, url, params=params or None, headers=self._headers, content=body, extensions=timeout
        )

    def call(
        self,
        method: str,
        path: str,
        returns: type[T],
        *,
        body: bytes | None = None,
        params: Mapping[str, Any] | None = None,
        deadline: float | None = None,
        repeatable: bool = True,
    ) -> Call[T]:
        """Try until the deadline. A call that is not `repeatable` is tried again only if it was never sent."""
        deadline = deadline or self.deadline()
        pause, cause, maybe_applied = FIRST_PAUSE_SECONDS, "no time was left", False
        while (left := deadline - time.monotonic()) > 0:
            outcome = yield self.request(method, path, left, body, params)
            wait = random.uniform(pause / 2, pause)
            if not isinstance(outcome, httpx.Response):
                cause = f"{type(outcome).__name__}: {outcome}".removesuffix(": ")
            elif outcome.is_success or (method, outcome.status_code, maybe_applied) == ("DELETE", 404, True):
                try:
                    return _content(outcome, returns)
                except msgspec.DecodeError as error:
                    cause = f"its reply is not Saucepan's ({error})"
            elif isinstance(refusal := error_of(outcome), RequestError):
                raise refusal
            else:
                cause, asked = refusal.detail, outcome.headers.get("retry-after", "")
                wait += int(asked) if asked.isdecimal() else 0
            maybe_applied |= not isinstance(outcome, _NEVER_SENT)
            if (maybe_applied and not repeatable) or time.monotonic() + wait >= deadline:
                break
            yield wait
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        raise self.unavailable(cause)

    def unavailable(self, cause: object) -> Unavailable:
        return Unavailable(f"Saucepan at {self._shown} is unavailable: {cause}", code="unavailable")


def error_of(response: httpx.Response) -> SaucepanError:
    status = response.status_code
    try:
        problem = msgspec.json.decode(response.content, type=_Problem)
    except msgspec.DecodeError:
        problem = _Problem(f"HTTP {status} {response.reason_phrase}, from something other than Saucepan", "http_error")
    problem.detail += _HINTS.get(problem.code, "")
    where: dict[str, Any] = {"code": problem.code, "pointer": problem.pointer}
    if status == Conflict.status:
        return Conflict(problem.detail, expected_round=problem.expected_round, verdict=problem.verdict, **where)
    error = (Unavailable if status >= 500 else _REFUSALS.get(status, RequestError))(problem.detail, **where)
    error.status = status
    return error


def advance(call: Call[T], outcome: Outcome) -> Step | tuple[T]:
    """The call's next step, or its result in a tuple."""
    try:
        return call.send(outcome)
    except StopIteration as finished:
        return (finished.value,)


def seconds_for(request: httpx.Request) -> float:
    return float(request.extensions["timeout"]["read"])


def _content(response: httpx.Response, returns: type[T]) -> T:
    content: Any = response.text if returns is str else msgspec.json.decode(response.content, type=returns)
    return content  # type: ignore[no-any-return]
