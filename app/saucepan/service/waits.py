"""Waiting for a change that any worker may make. All of a worker's waits share one subscription to the store."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from saucepan.store import Store

T = TypeVar("T")

# When every wait must read its state again, they do so this far apart, so that other requests are not held up.
RECHECK_SPACING_SECONDS = 0.003


class Waits:
    def __init__(self, store: Store) -> None:
        self._store = store
        # By tenant and session. The session of those that wait for the feed is None.
        self._watchers: dict[tuple[str, str | None], set[asyncio.Event]] = {}
        self._first_use = asyncio.Event()
        self._recheck = asyncio.Event()

    async def until(
        self,
        tenant: str,
        session: str | None,
        seconds: float,
        read: Callable[[], Awaitable[T]],
        done: Callable[[T], bool],
    ) -> T:
        """Call `read` after each change to the session, or with None to the feed. Return its last result.

        The wait ends when `done` accepts the result, or after `seconds`.
        """
        if not seconds:
            return await read()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        self._first_use.set()
        watchers, changed = self._watchers.setdefault((tenant, session), set()), asyncio.Event()
        watchers.add(changed)
        try:
            while not done(result := await read()) and loop.time() < deadline:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await changed.wait()
                changed.clear()
            return result
        finally:
            watchers.remove(changed)
            if not watchers:
                del self._watchers[tenant, session]

    async def listen(self) -> None:
        """Wake the waits, for as long as the worker runs. A worker where nobody ever waits does not subscribe."""
        await self._first_use.wait()
        async with asyncio.TaskGroup() as tasks, contextlib.aclosing(self._store.changes()) as notices:
            tasks.create_task(self._recheck_all())
            async for notice in notices:
                if notice is None:
                    self._recheck.set()
                    continue
                if notice.session:
                    self._wake((notice.tenant, notice.session))
                if notice.has_events:
                    self._wake((notice.tenant, None))

    def _wake(self, key: tuple[str, str | None]) -> None:
        for changed in self._watchers.get(key, ()):
            changed.set()

    async def _recheck_all(self) -> None:
        while await self._recheck.wait():
            self._recheck.clear()
            for key in list(self._watchers):
                self._wake(key)
                await asyncio.sleep(RECHECK_SPACING_SECONDS)
