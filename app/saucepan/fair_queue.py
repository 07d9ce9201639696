"""Sharing a limited resource among tenants: room for bodies, or the child processes of a pool."""

import asyncio
import contextlib
import os
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field

# Whose request is being served. Outside the service there is one nameless tenant.
current_tenant: ContextVar[str] = ContextVar("tenant", default="")


class QueueTimeout(Exception):
    """No turn came in time."""


@dataclass(eq=False)
class Ticket:
    """A request for `size` units. Whoever asks for one must release it, granted or not."""

    tenant: str
    size: int
    granted: Future[None] = field(default_factory=Future)


class FairQueue:
    """A semaphore whose free units go to the waiting tenant that holds the fewest. Equal tenants take turns.

    So one tenant may use everything while no other wants it. A tenant that holds nothing may also use `spare` units
    beyond the capacity, and need not wait for another's slow work. Threads and tasks can both use it.
    """

    def __init__(self, capacity: int, spare: int = 0) -> None:
        self._capacity = capacity
        self._spare = spare
        self._reset()
        if hasattr(os, "register_at_fork"):
            # The threads that held units do not exist in a forked process.
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self.held: Counter[str] = Counter()
        self._lock = threading.Lock()
        # A tenant that is granted a ticket moves to the end.
        self._waiting: dict[str, deque[Ticket]] = {}

    @contextlib.contextmanager
    def thread_turn(self, seconds: float) -> Iterator[None]:
        """Hold one unit for the current tenant. Raises `QueueTimeout` after waiting that long."""
        ticket = self.request(current_tenant.get())
        try:
            try:
                ticket.granted.result(seconds)
            except TimeoutError:
                raise QueueTimeout from None
            yield
        finally:
            self.release(ticket)

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Hold one unit for the current tenant."""
        ticket = self.request(current_tenant.get())
        try:
            if not ticket.granted.done():
                await asyncio.shield(asyncio.wrap_future(ticket.granted))
            yield
        finally:
            self.release(ticket)

    def request(self, tenant: str, size: int = 1, *, skip_queue: bool = False) -> Ticket:
        """Join the queue. With `skip_queue`, the ticket is granted ahead of the others if there is room now."""
        ticket = Ticket(tenant, size)
        with self._lock:
            if skip_queue and self._has_room(ticket):
                self._grant(ticket)
            else:
                self._waiting.setdefault(tenant, deque()).append(ticket)
                self._grant_waiting()
        return ticket

    def release(self, ticket: Ticket) -> None:
        with self._lock:
            if ticket.granted.done():
                self.held[ticket.tenant] -= ticket.size
            else:
                self._waiting[ticket.tenant].remove(ticket)
                if not self._waiting[ticket.tenant]:
                    del self._waiting[ticket.tenant]
            self._grant_waiting()

    def next_ticket(self) -> Ticket | None:
        """Return the waiting ticket that will be granted first."""
        return self._waiting[min(self._waiting, key=self.held.__getitem__)][0] if self._waiting else None

    def _grant_waiting(self) -> None:
        while (ticket := self.next_ticket()) and self._has_room(ticket):
            queue = self._waiting.pop(ticket.tenant)
            self._grant(queue.popleft())
            if queue:
                self._waiting[ticket.tenant] = queue

    def _has_room(self, ticket: Ticket) -> bool:
        return self.held.total() + ticket.size <= self._capacity + (0 if self.held[ticket.tenant] else self._spare)

    def _grant(self, ticket: Ticket) -> None:
        self.held[ticket.tenant] += ticket.size
        ticket.granted.set_result(None)
