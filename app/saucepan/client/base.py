"""What the blocking and the asyncio classes have in common: their options, and the methods that do no I/O."""

import ssl
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import httpx

from saucepan.client.backlog import OnUndelivered
from saucepan.client.calls import Call
from saucepan.client.client_calls import ClientCalls
from saucepan.client.events import EventReader
from saucepan.client.forks import PerProcess
from saucepan.client.session_calls import SessionCalls
from saucepan.client.spool import SpoolOption
from saucepan.client.state import ClientState, OnUnavailable

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)
Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)

# Performs a call's steps, and returns or awaits its result.
Runner = Callable[[Call[Any]], Any]


class BaseClient(Generic[Http, Transport]):
    _http_class: Callable[..., Http]

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 5.0,
        reduce: bool = True,
        on_unavailable: OnUnavailable = "degrade",
        on_undelivered: OnUndelivered | None = None,
        spool: SpoolOption = True,
        headers: Mapping[str, str] | None = None,
        verify: ssl.SSLContext | bool = True,
        transport: Transport | None = None,
    ) -> None:
        self._state = ClientState(url, api_key, timeout, reduce, on_unavailable, headers, on_undelivered, spool)
        self._calls = ClientCalls(self._state)
        self._transport: Transport | None = transport
        self._connections: PerProcess[Http] = PerProcess(lambda: self._http_class(verify=verify, transport=transport))

    def undelivered(self) -> list[dict[str, Any]]:
        """Return the sessions that wait to be sent, as lines of a debate log. It also works on a closed client."""
        return self._state.backlog.as_debates()


class BaseSession:
    def __init__(self, run: Runner, calls: SessionCalls) -> None:
        self.id = calls.id
        self._run = run
        self._calls = calls

    @property
    def etag(self) -> str | None:
        """The session's ETag when this object last read it or wrote its outcome, for `if_match`."""
        return self._calls.etag


class BaseEvents:
    def __init__(self, run: Runner, reader: EventReader) -> None:
        self._run = run
        self._reader = reader

    @property
    def cursor(self) -> str | None:
        """Pass this to `events` to resume after the last event that was returned."""
        return self._reader.cursor
