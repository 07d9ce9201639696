"""The work that a worker does besides answering requests."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

from saucepan.api.logs import logger
from saucepan.errors import Unavailable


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


async def repeat(ready: asyncio.Event, purpose: str, work: Callable[[], Awaitable[None]], pause_seconds: float) -> None:
    """Once `ready` is set, do the work again and again. Of a run of failures, only the first is logged."""
    await ready.wait()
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
