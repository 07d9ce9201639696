"""Requests that wait for something: how many a tenant may have, and what ends them early."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import TypeVar

from fastapi import Request

from saucepan.errors import TooManyRequests

T = TypeVar("T")


class LongPolls:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._open: defaultdict[str, set[asyncio.Task[None]]] = defaultdict(set)
        self._shutting_down = False

    async def run(self, request: Request, tenant: str, seconds: float, ask: Callable[[float], Awaitable[T]]) -> T:
        """Return `ask(seconds)`. If the caller leaves or the worker shuts down first, return `ask(0)` instead."""
        if not seconds or self._shutting_down:
            return await ask(0)
        if len(tenants_polls := self._open[tenant]) >= self._limit:
            detail = f"the tenant has {self._limit:,} requests waiting on this worker, which is the limit; try again"
            raise TooManyRequests(detail, code="too_many_waits")
        answer, ending = asyncio.ensure_future(ask(seconds)), asyncio.create_task(_disconnection(request))
        tenants_polls.add(ending)
        try:
            await asyncio.wait([answer, ending], return_when=asyncio.FIRST_COMPLETED)
        finally:
            tenants_polls.remove(ending)
            ending.cancel()
            interrupted = answer.cancel()
        return await ask(0) if interrupted else answer.result()

    def end_all(self) -> None:
        """Answer every waiting request now, and let no other wait."""
        self._shutting_down = True
        for polls in self._open.values():
            for ending in polls:
                ending.cancel()


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
