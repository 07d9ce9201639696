"""Preparing the store when a worker starts."""

import asyncio
import time

from saucepan.api.logs import logger
from saucepan.errors import Unavailable
from saucepan.store import Store
from saucepan.store.base import TIMEOUT_SECONDS
from saucepan.store.migrations import migrate

RETRY_SECONDS = 0.2


class Startup:
    """Migrates the store and checks its set-up, as soon as it can be reached. Until then requests get a 503."""

    def __init__(self, store: Store) -> None:
        # Set after the first attempt, whether or not it succeeded.
        self.attempted = asyncio.Event()
        self.finished = asyncio.Event()
        self._store = store
        self._failure: Unavailable | None = None
        self._failed_at = 0.0

    async def run(self) -> None:
        while not self.finished.is_set():
            try:
                concerns = await self._store.concerns()
                await migrate(self._store)
                for concern in concerns:
                    logger.warning(concern)
                self.finished.set()
            except Unavailable as error:
                if self._failure is None:
                    logger.warning("requests will get a 503 until the store answers: %s", error.__cause__ or error)
                self._failure, self._failed_at = error, time.monotonic()
            except Exception:
                logger.exception("failed to migrate the store, and will try again")
                await asyncio.sleep(10)
            finally:
                self.attempted.set()
            await asyncio.sleep(RETRY_SECONDS)

    def check(self) -> None:
        """Raise `Unavailable` unless the store is ready."""
        if self.finished.is_set():
            return
        # An attempt that has run for longer than a store may take to fail has reached the store.
        if self._failure and time.monotonic() - self._failed_at < 2 * TIMEOUT_SECONDS:
            raise Unavailable(self._failure.detail, code=self._failure.code) from self._failure.__cause__
        raise Unavailable("the store is being migrated after an upgrade; try again", code="migrating")
