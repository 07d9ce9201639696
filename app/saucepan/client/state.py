"""The options of both clients, and the state that a client's sessions share."""

import inspect
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import httpx

from saucepan.client.backlog import Backlog, OnUndelivered
from saucepan.client.breaker import Breaker
from saucepan.client.connections import Connections
from saucepan.client.endpoint import Endpoint
from saucepan.client.forks import PerProcess
from saucepan.client.settings import Profiles
from saucepan.client.spool import Spool, SpoolOption
from saucepan.errors import invalid

OnUnavailable = Literal["degrade", "raise"]
Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)


@dataclass
class ClientState:
    """What a client's sessions share."""

    endpoint: Endpoint
    reduce: bool
    on_unavailable: OnUnavailable
    on_undelivered: OnUndelivered | None
    spool_option: SpoolOption

    def __post_init__(self) -> None:
        self.profiles = Profiles()
        self.breaker = Breaker(self.endpoint)
        spool = Spool(self.spool_option, self.endpoint.account)
        self._backlogs = PerProcess(lambda: Backlog(spool, self.profiles, self.on_undelivered))

    @property
    def backlog(self) -> Backlog:
        """This process's backlog. What waited before a fork is the parent's to deliver."""
        return self._backlogs.get()


class BaseClient(Generic[Transport]):
    _connect: Callable[..., Connections]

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
        if on_unavailable not in ("degrade", "raise"):
            raise invalid("on_unavailable", 'must be "degrade" or "raise"')
        if inspect.iscoroutinefunction(on_undelivered):
            raise invalid("on_undelivered", "must be a plain function, since it is not awaited")
        self._endpoint = Endpoint(self._connect(verify, transport), url, api_key, timeout, headers)
        self._state = ClientState(self._endpoint, reduce, on_unavailable, on_undelivered, spool)

    def undelivered(self) -> list[dict[str, Any]]:
        """Return the sessions that wait to be sent, as lines of a debate log. It also works on a closed client."""
        return self._state.backlog.as_debates()
