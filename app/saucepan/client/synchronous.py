"""The blocking client. It performs the steps of the calls in `client_calls` and `session_calls`."""

import contextlib
import contextvars
import functools
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

import httpx
import msgspec

from saucepan.client.arguments import Filters, SessionArguments
from saucepan.client.base import BaseClient, BaseEvents, BaseSession
from saucepan.client.calls import Call, Step, seconds_for
from saucepan.client.client_calls import ClientCalls, ExportLines
from saucepan.client.events import EventReader
from saucepan.client.replies import error_in
from saucepan.client.session_calls import SessionCalls
from saucepan.core.feed import FeedEvent

P = ParamSpec("P")
T = TypeVar("T")


def _blocking_method(call: Callable[Concatenate[Any, P], Call[T]]) -> Callable[Concatenate[Any, P], T]:
    """Return a method that runs a call of `self._calls` to its end."""

    @functools.wraps(call, assigned=("__name__", "__doc__"))
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = self._run(call(self._calls, *args, **kwargs))
        return result

    return method


class Client(BaseClient[httpx.Client, httpx.BaseTransport]):
    """Saucepan over HTTP. Threads may share it and processes may inherit it; a session is for one thread at a time.

    `timeout` bounds a whole call, retries included. With `reduce`, responses are read here and only answers and
    their scores are sent. While the service is unavailable, `add_round` returns a local verdict marked `degraded`, or
    with `on_unavailable="raise"` raises `Unavailable`. Such rounds wait in the folder `spool`, by default one of the
    user's, until this client or a later one has sent them. `on_undelivered` gets each session that this client gives
    up on, as a line of a debate log. `api_key` defaults to SAUCEPAN_API_KEY.
    """

    _http_class = httpx.Client

    flush = _blocking_method(ClientCalls.flush)
    post_round = _blocking_method(ClientCalls.post_round)
    sessions = _blocking_method(ClientCalls.sessions)
    score = _blocking_method(ClientCalls.score)
    profiles = _blocking_method(ClientCalls.profiles)
    profile = _blocking_method(ClientCalls.profile)
    put_profile = _blocking_method(ClientCalls.put_profile)
    update_profile = _blocking_method(ClientCalls.update_profile)
    plan = _blocking_method(ClientCalls.plan)
    promise = _blocking_method(ClientCalls.promise)
    metrics = _blocking_method(ClientCalls.metrics)
    healthy = _blocking_method(ClientCalls.healthy)
    ready = _blocking_method(ClientCalls.ready)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Try once more to send the rounds that the service has missed, and close the connections."""
        try:
            self._run(self._calls.close())
        finally:
            self._http().close()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> "Session":
        """Return a handle on a session, new or begun. Nothing is sent until it is used."""
        return Session(self._run, SessionCalls(self._state, id, settings))

    def events(self, cursor: str | None = None, *, follow: bool = False) -> "Events":
        """Iterate over the events after `cursor`, or from the oldest kept. With `follow`, wait for new ones too."""
        return Events(self._run, EventReader(self._state.endpoint, cursor, follow))

    def export(self, **filters: Unpack[Filters]) -> Iterator[dict[str, Any]]:
        """Iterate over sessions as the lines of a debate log. If the stream breaks off, it raises `Unavailable`."""
        request, lines = self._calls.export_request(filters), ExportLines()
        try:
            with contextlib.closing(self._http().send(request, stream=True)) as response:
                if not response.is_success:
                    response.read()
                    raise error_in(response)
                for chunk in response.iter_bytes():
                    yield from lines.feed(chunk)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise self._state.endpoint.outage(error) from error

    def _http(self) -> httpx.Client:
        if self._transport and self._connections.is_inherited:
            # The caller's transport cannot be created again, but closing it drops the parent's connections.
            self._transport.close()
        return self._connections.get()

    def _run(self, call: Call[T]) -> T:
        try:
            step = next(call)
            while True:
                try:
                    result = self._perform(step)
                except BaseException as error:
                    step = call.throw(error)
                else:
                    step = call.send(result)
        except StopIteration as finished:
            value: T = finished.value
            return value

    def _perform(self, step: Step) -> object:
        if isinstance(step, httpx.Request):
            return self._send(step)
        if callable(step):
            return step()
        time.sleep(step)
        return None

    def _send(self, request: httpx.Request) -> httpx.Response:
        # httpx times each read but not the whole request, and nothing times a DNS lookup. A thread can be abandoned.
        results: queue.SimpleQueue[httpx.Response | Exception] = queue.SimpleQueue()
        http = self._http()

        def send() -> None:
            try:
                results.put(http.send(request))
            except Exception as error:
                results.put(error)

        threading.Thread(target=contextvars.copy_context().run, args=(send,), daemon=True).start()
        try:
            result = results.get(timeout=seconds_for(request))
        except queue.Empty:
            raise TimeoutError("no reply in time") from None
        if isinstance(result, Exception):
            raise result
        return result


class Session(BaseSession):
    """One debate or panel. It keeps its rounds, so that it can resend those that the service missed or lost."""

    add_round = _blocking_method(SessionCalls.add_round)
    add_agent = _blocking_method(SessionCalls.add_agent)
    wait = _blocking_method(SessionCalls.wait)
    sync = _blocking_method(SessionCalls.sync)
    get = _blocking_method(SessionCalls.get)
    gate = _blocking_method(SessionCalls.gate)
    set_outcome = _blocking_method(SessionCalls.set_outcome)
    withdraw_outcome = _blocking_method(SessionCalls.withdraw_outcome)
    delete = _blocking_method(SessionCalls.delete)

    @property
    def ask(self) -> tuple[str, ...] | None:
        """The members of a panel to call next. Before the first verdict, reading it asks the service."""
        names: tuple[str, ...] | None = self._run(self._calls.ask())
        return names


class Events(BaseEvents, Iterator[FeedEvent]):
    """The event feed. After it has ended, iterating again returns the events that are new since."""

    def __next__(self) -> FeedEvent:
        event: FeedEvent | None = self._run(self._reader.next())
        if event is None:
            raise StopIteration
        return event
