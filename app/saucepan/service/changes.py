"""How every change to a session is made.

A write loads the session, works out the next one in the core, and saves it only if nothing changed meanwhile. So any
worker can take any request, and a round is applied at most once.
"""

import asyncio
import contextvars
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from saucepan import steps
from saucepan.answers.matching import PairJudge
from saucepan.core.events import Change, Deleted, Event
from saucepan.core.feed import feed_entries
from saucepan.core.records import Answer, Session
from saucepan.fair_queue import current_tenant
from saucepan.store import Store, Stored
from saucepan.store.updates import until_stored

T = TypeVar("T")

# Told of each change once it is stored: the tenant, and the change.
Observer = Callable[[str, Change], None]

# Threads only wait here, for a math process or the matcher's model.
MAX_THREADS = 256
MAX_THREADS_A_TENANT = 32


class Committed(NamedTuple):
    """A session as it is stored after a change, and what the change did. A retry has no events."""

    stored: Stored
    events: tuple[Event, ...]


class Changes:
    """Runs the steps that change sessions, and stores their results. With `feed` false it stores no events."""

    def __init__(self, store: Store, observer: Observer, judge: PairJudge | None = None, *, feed: bool = True) -> None:
        self.store = store
        self.judge = judge
        self.feed = feed
        self._observer = observer
        self._threads = ThreadPoolExecutor(MAX_THREADS, "saucepan-matching")
        self._shares = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(MAX_THREADS_A_TENANT))

    async def run(self, step: Callable[[], T], session: Session, answers: Sequence[Answer] = ()) -> T:
        """Run a step, on a thread if matching these answers with the session's could be slow."""
        return await self.run_on_thread(step) if steps.would_block(session, answers, self.judge) else step()

    async def run_on_thread(self, step: Callable[[], T]) -> T:
        async with self._shares[current_tenant.get()]:
            # The thread needs the context too, to take this tenant's turn at the math processes.
            return await asyncio.wrap_future(self._threads.submit(contextvars.copy_context().run, step))

    async def update(
        self, tenant: str, id: str, change: Callable[[Stored | None], Awaitable[Change | None]]
    ) -> Committed:
        """Store what `change` makes of a session. After a lost race, or if it returns None, load and call it again."""

        async def attempt() -> Committed | None:
            stored = await self.store.load(tenant, id)
            new = await change(stored)
            return await self.commit(tenant, new, stored) if new else None

        return await until_stored(attempt)

    async def commit(self, tenant: str, change: Change, previous: Stored | None) -> Committed | None:
        """Store a change with its events. Return None if another request changed the session first."""
        entries = feed_entries(change, datetime.now(UTC)) if self.feed else []
        if previous and Deleted() in change.events:
            stored = previous if await self.store.delete(tenant, previous, entries) else None
        elif previous and change.session is previous.session:
            stored = previous if await self.store.confirm(tenant, previous) else None
        else:
            stored = await self.store.save(tenant, change.session, previous, entries)
        if stored is None:
            return None
        self._observer(tenant, change)
        return Committed(stored, change.events)
