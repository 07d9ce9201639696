"""The asyncio client. It performs the steps of the calls in `client_calls` and `session_calls`."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Coroutine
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


def _async_method(
    call: Callable[Concatenate[Any, P], Call[T]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """Return an async method that runs a call of `self._calls` to its end."""

    @functools.wraps(call, assigned=("__name__", "__doc__"))
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await self._run(call(self._calls, *args, **kwargs))
        return result

    return method


class AsyncClient(BaseClient[httpx.AsyncClient, httpx.AsyncBaseTransport]):
    """`Client` for asyncio. Await its methods, except `session` and `undelivered`; iterate `events` and `export`."""

    _http_class = httpx.AsyncClient

    flush = _async_method(ClientCalls.flush)
    post_round = _async_method(ClientCalls.post_round)
    sessions = _async_method(ClientCalls.sessions)
    score = _async_method(ClientCalls.score)
    profiles = _async_method(ClientCalls.profiles)
    profile = _async_method(ClientCalls.profile)
    put_profile = _async_method(ClientCalls.put_profile)
    update_profile = _async_method(ClientCalls.update_profile)
    plan = _async_method(ClientCalls.plan)
    promise = _async_method(ClientCalls.promise)
    metrics = _async_method(ClientCalls.metrics)
    healthy = _async_method(ClientCalls.healthy)
    ready = _async_method(ClientCalls.ready)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Try once more to send the rounds that the service has missed, and close the connections."""
        try:
            await self._run(self._calls.close())
        finally:
            await (await self._http()).aclose()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> "AsyncSession":
        """Return a handle on a session, new or begun. Nothing is sent until it is used."""
        return AsyncSession(self._run, SessionCalls(self._state, id, settings))

    def events(self, cursor: str | None = None, *, follow: bool = False) -> "AsyncEvents":
        """Iterate over the events after `cursor`, or from the oldest kept. With `follow`, wait for new ones too."""
        return AsyncEvents(self._run, EventReader(self._state.endpoint, cursor, follow))

    async def export(self, **filters: Unpack[Filters]) -> AsyncIterator[dict[str, Any]]:
        """Iterate over sessions as the lines of a debate log. If the stream breaks off, it raises `Unavailable`."""
        request, lines, http = self._calls.export_request(filters), ExportLines(), await self._http()
        try:
            async with contextlib.aclosing(await http.send(request, stream=True)) as response:
                if not response.is_success:
                    await response.aread()
                    raise error_in(response)
                async for chunk in response.aiter_bytes():
                    for line in lines.feed(chunk):
                        yield line
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise self._state.endpoint.outage(error) from error

    async def _http(self) -> httpx.AsyncClient:
        if self._transport and self._connections.is_inherited:
            # The caller's transport cannot be created again, but closing it drops the parent's connections.
            with contextlib.suppress(RuntimeError):  # They belong to an event loop that may be closed.
                await self._transport.aclose()
        return self._connections.get()

    async def _run(self, call: Call[T]) -> T:
        try:
            step = next(call)
            while True:
                try:
                    result = await self._perform(step)
                except BaseException as error:
                    step = call.throw(error)
                else:
                    step = call.send(result)
        except StopIteration as finished:
            value: T = finished.value
            return value

    async def _perform(self, step: Step) -> object:
        if isinstance(step, httpx.Request):
            async with asyncio.timeout(seconds_for(step)):
                return await (await self._http()).send(step)
        if callable(step):
            return await asyncio.to_thread(step)
        await asyncio.sleep(step)
        return None


class AsyncSession(BaseSession):
    """One debate or panel. It keeps its rounds, so that it can resend those that the service missed or lost."""

    add_round = _async_method(SessionCalls.add_round)
    add_agent = _async_method(SessionCalls.add_agent)
    wait = _async_method(SessionCalls.wait)
    sync = _async_method(SessionCalls.sync)
    get = _async_method(SessionCalls.get)
    gate = _async_method(SessionCalls.gate)
    set_outcome = _async_method(SessionCalls.set_outcome)
    withdraw_outcome = _async_method(SessionCalls.withdraw_outcome)
    delete = _async_method(SessionCalls.delete)

    @property
    async def ask(self) -> tuple[str, ...] | None:
        """The members of a panel to call next, as in `while names := await session.ask`."""
        names: tuple[str, ...] | None = await self._run(self._calls.ask())
        return names


class AsyncEvents(BaseEvents, AsyncIterator[FeedEvent]):
    """The event feed. After it has ended, iterating again returns the events that are new since."""

    async def __anext__(self) -> FeedEvent:
        event: FeedEvent | None = await self._run(self._reader.next())
        if event is None:
            raise StopAsyncIteration
        return event
