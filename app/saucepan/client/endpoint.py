"""Requests to the service, and their retries."""

import base64
import functools
import os
import random
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from typing import Any, ParamSpec, TypeVar

import httpx
import msgspec

from saucepan.client.connections import Connections
from saucepan.client.replies import MAX_RETRY_AFTER_SECONDS, PROXY_ERROR, decode_reply, error_in
from saucepan.core.credentials import safe_error
from saucepan.errors import Conflict, Invalid, RequestError, SaucepanError, TooManyRequests, TooSlow, Unavailable
from saucepan.formats.http import is_http_url, retry_after
from saucepan.verdict import Waiting

P = ParamSpec("P")
T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0
# Below the idle timeout of common proxies, which is 30 or 60 seconds.
LONG_POLL_SECONDS = 25.0
# A larger reply is decoded off the event loop.
SMALL_REPLY_BYTES = 256 * 1024

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_TRANSIENT = (TooSlow.status, TooManyRequests.status)
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class Outage(Unavailable):
    """No usable reply came in time. The last reply asked for a pause of `retry_after` seconds, or 0."""

    code = "unavailable"
    retry_after = 0.0
    # How long the slowest request took to fail.
    slowest_seconds = 0.0


class _WrongReply(Exception):
    """A reply that does not answer the request."""


class Endpoint:
    """The service's address, the headers of every request, and how long an operation may take in all."""

    def __init__(
        self, connections: Connections, url: str, api_key: str | None, timeout: float, headers: Mapping[str, str] | None
    ) -> None:
        if not is_http_url(url):
            raise Invalid("the service's URL must be like http://127.0.0.1:8000")
        parsed = httpx.URL(url)
        self.timeout = timeout
        self.connections = connections
        self.origin = f"{parsed.scheme}://{parsed.netloc.decode()}"
        # httpx logs each request's URL, so the password goes in a header instead.
        self.url_without_password = str(parsed.copy_with(username="", password="")).rstrip("/")
        self.headers = _default_headers(api_key, headers or {})
        if parsed.userinfo:
            login = base64.b64encode(f"{parsed.username}:{parsed.password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {login}"

    @property
    def account(self) -> str:
        """The URL and the key, which decide whose sessions a request reaches."""
        return f"{self.url_without_password} {self.headers.get('Authorization', '')}"

    def begin(
        self, *, retry: bool = True, strict: bool = False, headers: Mapping[str, str] | None = None
    ) -> "Operation":
        return Operation(self, time.monotonic() + self.timeout, retry, strict, headers or {})

    async def long_poll(
        self, path: str, returns: type[T], seconds: float, expect: Mapping[str, object] | None = None, **params: Any
    ) -> T:
        """GET a resource, and let the service hold the request for up to `seconds` until there is something new."""
        seconds = round(min(max(seconds, 0), LONG_POLL_SECONDS), 3)
        if seconds:
            operation = self.begin(retry=False, strict=True)
            operation.deadline += seconds
            try:
                return await operation.call("GET", path, returns, params={**params, "wait": seconds}, expect=expect)
            except Outage as outage:
                # A proxy may have cut off the idle request, or the tenant has too many waits. Ask without waiting.
                await self.connections.sleep(min(max(outage.retry_after, LONGEST_PAUSE_SECONDS / 2), seconds))
        return await self.begin(strict=True).call("GET", path, returns, params=params, expect=expect)

    def outage(self, cause: Exception) -> Outage:
        is_ours = isinstance(cause, SaucepanError | _WrongReply)
        reason = cause if is_ours else safe_error(f"{type(cause).__name__}: {cause}".removesuffix(": "))
        return Outage(f"Saucepan at {self.origin} is unavailable: {reason}")


@dataclass
class Operation:
    """The requests of one method call. `deadline` is a time of `time.monotonic`, and `etag` is the last reply's.

    With `strict`, only Saucepan's own refusal is a `RequestError`. A 408, a 429 or a proxy's reply is an outage.
    """

    endpoint: Endpoint
    deadline: float
    retry: bool
    strict: bool
    headers: Mapping[str, str]
    etag: str | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    async def compute(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `function` off any event loop. Its time does not count, so a large round is not taken for an outage."""
        started = time.monotonic()
        result = await self.endpoint.connections.compute(lambda: function(*args, **kwargs))
        self.deadline += time.monotonic() - started
        return result

    def request(
        self, method: str, path: str, body: bytes | None = None, params: Mapping[str, Any] | None = None
    ) -> httpx.Request:
        """Build a request. Parameters that are None are left out."""
        query = {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in (params or {}).items()
            if value is not None
        }
        headers = self.endpoint.headers.copy()
        headers.update(self.headers)
        timeout = {"timeout": httpx.Timeout(max(self.seconds_left, 0.001)).as_dict()}
        url = self.endpoint.url_without_password + path
        return httpx.Request(method, url, params=query or None, headers=headers, content=body, extensions=timeout)

    async def call(
        self,
        method: str,
        path: str,
        returns: type[T],
        body: bytes | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        expect: Mapping[str, object] | None = None,
        idempotent: bool = True,
    ) -> T:
        """Send a request, and retry it until the operation's deadline.

        `expect` has fields that the reply must have, such as the session's id. A request that is not `idempotent` is
        retried only if it cannot have been applied.
        """
        pause, maybe_applied, slowest = FIRST_PAUSE_SECONDS, False, 0.0
        failure: Exception = TimeoutError("no time was left")
        asked_pause = 0.0
        while self.seconds_left > 0:
            started, asked_pause = time.monotonic(), 0.0
            try:
                response = await self.endpoint.connections.send(self.request(method, path, body, params))
            except Exception as error:
                failure = error
                maybe_applied |= not isinstance(error, _NEVER_SENT)
            else:
                asked_pause = retry_after(response, MAX_RETRY_AFTER_SECONDS) or 0
                try:
                    content: T = await self._read(response, returns, expect or {}, maybe_applied)
                    self.etag = response.headers.get("etag")
                    return content
                except (SaucepanError, _WrongReply) as error:
                    if _is_refusal(error, self.strict):
                        raise
                    failure = error
                    maybe_applied |= response.status_code not in _TRANSIENT
            slowest = max(slowest, time.monotonic() - started)
            wait = asked_pause + random.uniform(pause / 2, pause)
            if not self.retry or (maybe_applied and not idempotent) or wait >= self.seconds_left:
                break
            await self.endpoint.connections.sleep(wait)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        if isinstance(failure, RequestError) and not self.strict:
            raise failure
        outage = self.endpoint.outage(failure)
        outage.retry_after, outage.slowest_seconds = asked_pause, slowest
        raise outage

    async def _read(self, response: httpx.Response, returns: Any, expect: Mapping[str, object], retried: bool) -> Any:
        if not response.is_success:
            error = error_in(response)
            if retried and returns is type(None) and error.code == "not_found":
                return None  # The earlier attempt deleted it.
            if isinstance(error, Conflict) and error.verdict:
                _check_expected_fields(error.verdict, expect)
            raise error
        if returns is str:
            return response.text
        if returns is type(None) and response.status_code == 204:
            return None
        kind = Waiting if response.status_code == 202 else returns
        try:
            if len(response.content) > SMALL_REPLY_BYTES:
                content = await self.compute(decode_reply, response.content, kind)
            else:
                content = decode_reply(response.content, kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise _WrongReply(f"its reply is not Saucepan's ({error})") from None
        _check_expected_fields(content, expect)
        return content


def _is_refusal(error: Exception, strict: bool) -> bool:
    """Return whether a failure is a refusal, which no retry would change."""
    if not isinstance(error, RequestError) or error.status in _TRANSIENT:
        return False
    return error.code != PROXY_ERROR or not strict


def _check_expected_fields(content: Any, expect: Mapping[str, object]) -> None:
    for name, asked in expect.items():
        if (found := content.get(name) if isinstance(content, dict) else getattr(content, name)) != asked:
            raise _WrongReply(f"a reply came for another request: its {name} is {found}, not {asked}")


def _default_headers(api_key: str | None, extra: Mapping[str, str]) -> httpx.Headers:
    key = (api_key or os.environ.get("SAUCEPAN_API_KEY", "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise Invalid("the API key must be printable ASCII")
    headers = httpx.Headers({"Content-Type": "application/json", "User-Agent": _user_agent()})
    if key:
        headers["Authorization"] = f"Bearer {key}"
    for name, value in extra.items():
        if not (isinstance(name, str) and _HEADER_NAME.fullmatch(name)):
            raise Invalid(f"headers has {name!r}, which is not the name of a header")
        if not (isinstance(value, str) and value.isascii() and value.strip().isprintable()):
            raise Invalid(f"the value of the header {name} must be a string of printable ASCII")
        headers[name] = value.strip()
    return headers


@functools.cache
def _user_agent() -> str:
    try:
        return f"saucepan-python/{metadata.version('saucepan')}"
    except metadata.PackageNotFoundError:
        return "saucepan-python"
