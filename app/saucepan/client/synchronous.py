"""The blocking client. It runs the coroutines of the asyncio classes on connections that block."""

import functools
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

import httpx

from saucepan.client.arguments import Filters, SessionArguments
from saucepan.client.asynchronous import AsyncClient
from saucepan.client.connections import BlockingConnections
from saucepan.client.events import AsyncEvents
from saucepan.client.session import AsyncSession
from saucepan.client.state import BaseClient
from saucepan.core.feed import FeedEvent

P = ParamSpec("P")
T = TypeVar("T")


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of a coroutine that waits only for `BlockingConnections`, and so ends in its first step."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: T = finished.value
        return value
    raise AssertionError("the blocking client waited for an event loop")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    """Return a method that runs this one of `self._async` to its end."""

    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def blocking(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(method(self._async, *args, **kwargs))

    return blocking


class Client(BaseClient[httpx.BaseTransport]):
    """Saucepan over HTTP. Threads may share it and processes may inherit it; a session is for one thread at a time.

    `timeout` bounds a whole call, retries included. With `reduce`, responses are read here and only answers and
    their scores are sent. While the service is unavailable, `add_round` returns a local verdict marked `degraded`, or
    with `on_unavailable="raise"` raises `Unavailable`. Such rounds wait in the folder `spool`, by default one of the
    user's, until this client or a later one has sent them. `on_undelivered` gets each session that this client gives
    up on, as a line of a debate log. `api_key` defaults to SAUCEPAN_API_KEY.
    """

    _connect = BlockingConnections

    flush = _blocking(AsyncClient.flush)
    post_round = _blocking(AsyncClient.post_round)
    sessions = _blocking(AsyncClient.sessions)
    score = _blocking(AsyncClient.score)
    profiles = _blocking(AsyncClient.profiles)
    profile = _blocking(AsyncClient.profile)
    put_profile = _blocking(AsyncClient.put_profile)
    update_profile = _blocking(AsyncClient.update_profile)
    plan = _blocking(AsyncClient.plan)
    promise = _blocking(AsyncClient.promise)
    audits = _blocking(AsyncClient.audits)
    report = _blocking(AsyncClient.report)
    metrics = _blocking(AsyncClient.metrics)
    healthy = _blocking(AsyncClient.healthy)
    ready = _blocking(AsyncClient.ready)
    close = _blocking(AsyncClient.aclose)

    @functools.cached_property
    def _async(self) -> AsyncClient:
        """An `AsyncClient` with this client's state, and so with its blocking connections."""
        twin = AsyncClient.__new__(AsyncClient)
        twin._endpoint, twin._state = self._endpoint, self._state
        return twin

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> "Session":
        """Return a handle on a session, new or begun. Nothing is sent until it is used."""
        return Session(self._async.session(id, **settings))

    def events(self, cursor: str | None = None, *, follow: bool = False) -> "Events":
        """Iterate over the events after `cursor`, or from the oldest kept. With `follow`, wait for new ones too."""
        return Events(self._async.events(cursor, follow=follow))

    def export(self, **filters: Unpack[Filters]) -> Iterator[dict[str, Any]]:
        """Iterate over sessions as the lines of a debate log. If the stream breaks off, it raises `Unavailable`."""
        lines = self._async.export(**filters)
        try:
            while True:
                yield run_blocking(lines.__anext__())
        except StopAsyncIteration:
            return
        finally:
            run_blocking(lines.aclose())


class Session:
    """One debate or panel. It keeps its rounds, so that it can resend those that the service missed or lost."""

    def __init__(self, session: AsyncSession) -> None:
        self.id = session.id
        self._async = session

    add_round = _blocking(AsyncSession.add_round)
    add_agent = _blocking(AsyncSession.add_agent)
    wait = _blocking(AsyncSession.wait)
    sync = _blocking(AsyncSession.sync)
    get = _blocking(AsyncSession.get)
    gate = _blocking(AsyncSession.gate)
    set_outcome = _blocking(AsyncSession.set_outcome)
    withdraw_outcome = _blocking(AsyncSession.withdraw_outcome)
    delete = _blocking(AsyncSession.delete)

    @property
    def ask(self) -> tuple[str, ...] | None:
        """The members of a panel to call next. Before the first verdict, reading it asks the service."""
        return run_blocking(self._async.ask)

    @property
    def etag(self) -> str | None:
        """The session's ETag when this object last read it or wrote its outcome, for `if_match`."""
        return self._async.etag


class Events(Iterator[FeedEvent]):
    """The event feed. After it has ended, iterating again returns the events that are new since."""

    def __init__(self, events: AsyncEvents) -> None:
        self._async = events

    def __next__(self) -> FeedEvent:
        try:
            return run_blocking(self._async.__anext__())
        except StopAsyncIteration:
            raise StopIteration from None

    @property
    def cursor(self) -> str | None:
        """Pass this to `events` to resume after the last event that was returned."""
        return self._async.cursor
