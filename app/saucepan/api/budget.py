"""The bytes of request bodies that one worker may hold, shared fairly among tenants.

One tenant may use the whole budget while nobody else wants it. When bodies wait, the tenant that holds the least goes
first, and a tenant that holds more loses the bodies that it is slow to send.
"""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field

from saucepan.errors import Unavailable

# A body that has been arriving for this long may be refused to make room for a tenant that holds less.
SLOW_SECONDS = 1.0
_CHECK_SECONDS = 0.1


@dataclass(eq=False)
class Reservation:
    """One body's part of the budget. `deadline` is set while the body is arriving."""

    tenant: str = ""
    size: int = 0
    since: float = 0.0
    deadline: asyncio.Timeout | None = None
    evicted: bool = False


@dataclass(eq=False)
class _Waiter:
    reservation: Reservation
    size: int
    granted: asyncio.Future[None] = field(default_factory=asyncio.Future)


class BodyBudget:
    def __init__(self, total: int, queue_seconds: float, body_seconds: float) -> None:
        self.body_seconds = body_seconds
        self._free = total
        self._queue_seconds = queue_seconds
        self._held: Counter[str] = Counter()
        self._reservations: set[Reservation] = set()
        self._waiters: list[_Waiter] = []
        self._next_check: asyncio.TimerHandle | None = None

    async def reserve(self, reservation: Reservation, size: int) -> None:
        """Add `size` bytes to a reservation, or raise `Unavailable` if there is no room in time."""
        if size <= self._free and (reservation.size or not self._waiters):
            self._take(reservation, size)
            return
        # A body that is partly here holds what others wait for, so it may wait only on a tenant that holds more.
        if reservation.size and self._held[reservation.tenant] + size >= max(self._held.values()):
            raise busy()
        self._waiters.append(waiter := _Waiter(reservation, size))
        try:
            self._serve_waiters()
            if not waiter.granted.done():
                await asyncio.wait([waiter.granted], timeout=self._queue_seconds)
        finally:
            if not waiter.granted.done():
                self._waiters.remove(waiter)
                self._serve_waiters()
        if not waiter.granted.done():
            raise busy()

    def release(self, reservation: Reservation) -> None:
        if reservation.size:
            self._reservations.remove(reservation)
            self._free += reservation.size
            self._held[reservation.tenant] -= reservation.size
            reservation.size = 0
            self._serve_waiters()

    def _take(self, reservation: Reservation, size: int) -> None:
        if not reservation.size:
            reservation.since = time.monotonic()
            self._reservations.add(reservation)
        reservation.size += size
        self._free -= size
        self._held[reservation.tenant] += size

    def _serve_waiters(self) -> None:
        if self._next_check:
            self._next_check.cancel()
        while self._waiters:
            # Of equals, `min` returns the first, so one tenant's bodies go in the order of their arrival.
            waiter = min(self._waiters, key=lambda each: self._held[each.reservation.tenant])
            if waiter.size > self._free:
                self._evict_for(waiter)
                self._next_check = asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._serve_waiters)
                return
            self._waiters.remove(waiter)
            self._take(waiter.reservation, waiter.size)
            waiter.granted.set_result(None)

    def _evict_for(self, waiter: _Waiter) -> None:
        """End one slow body of the tenant that holds the most, if that is more than the waiter's tenant would hold."""
        if any(each.evicted for each in self._reservations):
            return
        fair, begun_by = self._held[waiter.reservation.tenant] + waiter.size, time.monotonic() - SLOW_SECONDS
        slow = [
            (each, each.deadline)
            for each in self._reservations
            if each.deadline and not each.deadline.expired()
            if each.since <= begun_by and self._held[each.tenant] > fair
        ]
        if slow:
            victim, deadline = max(slow, key=lambda pair: (self._held[pair[0].tenant], -pair[0].since))
            victim.evicted = True
            deadline.reschedule(0)


def busy() -> Unavailable:
    return Unavailable("the worker holds as many large bodies as it may; try again", code="busy")
