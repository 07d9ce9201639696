"""All that the two clients do differently: sending a request, sleeping, and computing.

Their logic is written once, as coroutines that wait for nothing but these. `BlockingConnections` blocks where
`AsyncioConnections` suspends, so `Client` can run the same coroutines without an event loop.
"""

import asyncio
import contextlib
import contextvars
import ssl
import threading
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future
from typing import TypeVar

import httpx

from saucepan.client.forks import PerProcess
from saucepan.client.replies import error_in

T = TypeVar("T")


class AsyncioConnections:
    def __init__(self, verify: ssl.SSLContext | bool, transport: httpx.AsyncBaseTransport | None) -> None:
        self._transport = transport
        self._clients = PerProcess(lambda: httpx.AsyncClient(verify=verify, transport=transport))

    async def send(self, request: httpx.Request) -> httpx.Response:
        async with asyncio.timeout(_seconds_for(request)):
            return await (await self._http()).send(request)

    async def stream(self, request: httpx.Request) -> AsyncGenerator[bytes, None]:
        async with contextlib.aclosing(await (await self._http()).send(request, stream=True)) as response:
            if not response.is_success:
                await response.aread()
                raise error_in(response)
            async for chunk in response.aiter_bytes():
                yield chunk

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def compute(self, function: Callable[[], T]) -> T:
        return await asyncio.to_thread(function)

    async def close(self) -> None:
        await (await self._http()).aclose()

    async def _http(self) -> httpx.AsyncClient:
        if self._transport and self._clients.is_inherited:
            # The caller's transport cannot be created again, but closing it drops the parent's connections.
            with contextlib.suppress(RuntimeError):  # They belong to an event loop that may be closed.
                await self._transport.aclose()
        return self._clients.get()


class BlockingConnections:
    def __init__(self, verify: ssl.SSLContext | bool, transport: httpx.BaseTransport | None) -> None:
        self._transport = transport
        self._clients = PerProcess(lambda: httpx.Client(verify=verify, transport=transport))

    async def send(self, request: httpx.Request) -> httpx.Response:
        # httpx times each read but not the whole request, and nothing times a DNS lookup. A thread can be abandoned.
        reply, http = Future[httpx.Response](), self._http()

        def send() -> None:
            try:
                reply.set_result(http.send(request))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=(send,), daemon=True).start()
        return reply.result(_seconds_for(request))

    async def stream(self, request: httpx.Request) -> AsyncGenerator[bytes, None]:
        with contextlib.closing(self._http().send(request, stream=True)) as response:
            if not response.is_success:
                response.read()
                raise error_in(response)
            for chunk in response.iter_bytes():
                yield chunk

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def compute(self, function: Callable[[], T]) -> T:
        return function()

    async def close(self) -> None:
        self._http().close()

    def _http(self) -> httpx.Client:
        if self._transport and self._clients.is_inherited:
            self._transport.close()
        return self._clients.get()


Connections = AsyncioConnections | BlockingConnections


def _seconds_for(request: httpx.Request) -> float:
    """Return how long a request may take in all."""
    return float(request.extensions["timeout"]["read"])
