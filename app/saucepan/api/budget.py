"""The bytes of request bodies that one worker may hold, shared fairly among tenants.

Bodies wait for room in a `FairQueue`. While one waits, a tenant that holds more loses those that it is slow to send.
"""

import asyncio
import time
from dataclasses import dataclass, field

from saucepan.errors import Unavailable
from saucepan.fair_queue import FairQueue, Ticket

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
    tickets: list[Ticket] = field(default_factory=list)


class BodyBudget:
    def __init__(self, total: int, queue_seconds: float, body_seconds: float) -> None:
        self.body_seconds = body_seconds
        self._queue = FairQueue(total)
        self._queue_seconds = queue_seconds
        self._reservations: set[Reservation] = set()

    async def reserve(self, reservation: Reservation, size: int) -> None:
        """Add `size` bytes to a reservation, or raise `Unavailable` if there is no room in time."""
        ticket = self._queue.request(reservation.tenant, size, skip_queue=bool(reservation.size))
        try:
            if not ticket.granted.done():
                await self._wait(ticket, partly_received=bool(reservation.size))
        except BaseException:
            self._queue.release(ticket)
            raise
        if not reservation.size:
            reservation.since = time.monotonic()
            self._reservations.add(reservation)
        reservation.size += size
        reservation.tickets.append(ticket)

    def release(self, reservation: Reservation) -> None:
        self._reservations.discard(reservation)
        reservation.size = 0
        while reservation.tickets:
            self._queue.release(reservation.tickets.pop())

    async def _wait(self, ticket: Ticket, *, partly_received: bool) -> None:
        held, give_up_at = self._queue.held, time.monotonic() + self._queue_seconds
        # A body that is partly here holds what others wait for, so it may wait only on a tenant that holds more.
        if partly_received and held[ticket.tenant] + ticket.size >= max(held.values()):
            raise busy()
        granted = asyncio.wrap_future(ticket.granted)
        while not ticket.granted.done():
            if (left := give_up_at - time.monotonic()) <= 0:
                raise busy()
            if ticket is self._queue.next_ticket():
                self._evict_for(ticket)
            await asyncio.wait([granted], timeout=min(left, _CHECK_SECONDS))

    def _evict_for(self, ticket: Ticket) -> None:
        """End one slow body of the tenant that holds the most, if that is more than the ticket's tenant would hold."""
        if any(each.evicted for each in self._reservations):
            return
        held = self._queue.held
        fair, begun_by = held[ticket.tenant] + ticket.size, time.monotonic() - SLOW_SECONDS
        slow = [
            (each, each.deadline)
            for each in self._reservations
            if each.deadline and not each.deadline.expired()
            if each.since <= begun_by and held[each.tenant] > fair
        ]
        if slow:
            victim, deadline = max(slow, key=lambda pair: (held[pair[0].tenant], -pair[0].since))
            victim.evicted = True
            deadline.reschedule(0)


def busy() -> Unavailable:
    return Unavailable("the worker holds as many large bodies as it may; try again", code="busy")
