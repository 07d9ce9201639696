"""How every change to a session is made.

A write loads the session, works out the next one in the core, and saves it only if nothing changed meanwhile. So any
worker can take any request, and a round is applied at most once.
"""

import asyncio
import contextvars
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import TypeVar

from saucepan import children, steps
from saucepan.answers.matching import PairJudge
from saucepan.core.events import Change, Deleted
from saucepan.core.feed import FeedEntry, feed_entries
from saucepan.core.records import Answer, Session
from saucepan.errors import Unavailable
from saucepan.store import Store, Stored

T = TypeVar("T")

# Told of each change once it is stored: the tenant, and the change.
Observer = Callable[[str, Change], None]

# Every lost race means that another write got through, so this is reached only under a flood on one session.
ATTEMPTS = range(200)
# Threads only wait here, for a math process or the matcher's model.
MAX_THREADS = 256
MAX_THREADS_A_TENANT = 32


def contended() -> Unavailable:
    return Unavailable("this session is being changed by too many requests at once; try again", code="busy")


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
        async with self._shares[children.tenant.get()]:
            # The thread needs the context too, to take this tenant's turn at the math processes.
            return await asyncio.wrap_future(self._threads.submit(contextvars.copy_context().run, step))

    async def commit(self, tenant: str, change: Change, previous: Stored | None) -> bool:
        """Store a change with its events. Return False if another request changed the session first."""
        if previous and change.session is previous.session:
            return await self.store.confirm(tenant, previous)
        if saved := await self.store.save(tenant, change.session, previous, self._entries(change)):
            self._observer(tenant, change)
        return saved

    async def delete(self, tenant: str, stored: Stored) -> bool:
        """Delete a session. Return False if another request changed it first."""
        change = Change(stored.session, (Deleted(),))
        if deleted := await self.store.delete(tenant, stored, self._entries(change)):
            self._observer(tenant, change)
        return deleted

    def _entries(self, change: Change) -> list[FeedEntry]:
        return feed_entries(change, datetime.now(UTC)) if self.feed else []
