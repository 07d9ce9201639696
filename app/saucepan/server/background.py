"""The work that a worker does besides answering requests."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

from saucepan.api.logs import logger
from saucepan.errors import Unavailable
from saucepan.store import Store


@contextlib.asynccontextmanager
async def running(*jobs: Coroutine[None, None, None]) -> AsyncIterator[None]:
    """Run the jobs until the block ends."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def repeat(purpose: str, work: Callable[[], Awaitable[None]], pause_seconds: float) -> None:
    """Do the work again and again, with a pause between. Of a run of failures, only the first is logged."""
    failing = False
    while True:
        try:
            await work()
            failing = False
        except Exception as error:
            if not failing and isinstance(error, Unavailable):
                logger.warning("cannot %s until the store answers: %s", purpose, error.__cause__ or error)
            elif not failing:
                logger.exception("failed to %s", purpose)
            failing = True
        await asyncio.sleep(pause_seconds)


async def report_store_concerns(store: Store) -> None:
    """Report on the store's set-up, as soon as it can be reached. The service starts either way."""
    reported = False
    while True:
        try:
            for concern in await store.concerns():
                logger.warning(concern)
            return
        except Unavailable as error:
            if not reported:
                logger.warning("requests will get a 503 until the store answers: %s", error.__cause__ or error)
            reported = True
        await asyncio.sleep(1)
