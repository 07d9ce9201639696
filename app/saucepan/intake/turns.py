"""Turns at a worker's reader processes, shared fairly among tenants."""

import asyncio
import contextlib
from collections import Counter, deque
from collections.abc import AsyncIterator


class Turns:
    """A semaphore whose free places go to the waiting tenants in rotation.

    There is one spare place, for a tenant that has none, so that it need not wait for another tenant's slow bodies.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._taken: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @contextlib.asynccontextmanager
    async def take(self, tenant: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(turn)
        self._give_turns()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._taken[tenant] -= 1
                self._give_turns()

    def _give_turns(self) -> None:
        while self._waiting:
            tenant = min(self._waiting, key=self._taken.__getitem__)
            if self._taken.total() >= self._places + (not self._taken[tenant]):
                return
            turn = (queue := self._waiting.pop(tenant)).popleft()
            if queue:
                self._waiting[tenant] = queue  # Now last among the tenants.
            if not turn.cancelled():
                self._taken[tenant] += 1
                turn.set_result(None)
