"""The lease that lets one worker at a time keep a tenant's promises.

It only saves work. Each change to a promise is a compare-and-swap, so two holders at once would do no harm.
"""

import time
import uuid

import msgspec
from msgspec import Struct

from saucepan.store import Store

LEASE_SECONDS = 5.0
RENEW_SECONDS = 1.5

_NAME = "promise-lease"


class _Record(Struct):
    holder: str
    expires_at: float
    cursor: str | None


class Lease:
    """`cursor` is how far the holder has read the feed. The next holder starts there, rather than days back."""

    def __init__(self, store: Store, tenant: str) -> None:
        self.cursor: str | None = None
        self._store = store
        self._tenant = tenant
        self._holder = uuid.uuid4().hex

    async def acquire(self, seconds: float = LEASE_SECONDS) -> bool:
        """Take or renew the lease. Return False if another worker holds it."""
        previous = await self._store.get_state(self._tenant, _NAME)
        held = msgspec.json.decode(previous, type=_Record) if previous else None
        if held and held.holder != self._holder:
            if held.expires_at > time.time():
                return False
            self.cursor = self.cursor or held.cursor
        record = msgspec.json.encode(_Record(self._holder, time.time() + seconds, self.cursor))
        return await self._store.put_state(self._tenant, _NAME, record, previous)

    async def release(self) -> None:
        await self.acquire(0)
