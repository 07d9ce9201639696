"""Work that one worker at a time should do.

A lease only saves work. A paused process can outlive its lease, so the work must be safe to do twice at once.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Coroutine

from saucepan.errors import Unavailable
from saucepan.store.base import Store

LEASE_SECONDS = 5.0
RENEW_SECONDS = 1.5
_RELEASE_SECONDS = 0.5


async def run_under_lease(store: Store, name: str, work: Callable[[], Coroutine[None, None, None]]) -> None:
    """Run `work`, unless another worker holds the lease. The work is cancelled if another worker takes the lease."""
    holder = uuid.uuid4().hex
    if not await store.lease(name, holder, LEASE_SECONDS):
        return
    task = asyncio.create_task(work())
    try:
        while not (await asyncio.wait([task], timeout=RENEW_SECONDS))[0]:
            with contextlib.suppress(Unavailable):
                if not await store.lease(name, holder, LEASE_SECONDS):
                    return
        task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        with contextlib.suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(store.lease(name, holder, 0), _RELEASE_SECONDS)
