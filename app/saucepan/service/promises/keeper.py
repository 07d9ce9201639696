"""The background job that finds the profiles with a promise, and keeps those of each tenant whose lease it gets."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from saucepan.core.profiles import Profile
from saucepan.core.promise.steps import has_promise
from saucepan.core.promise.views import PromiseView, promise_view
from saucepan.errors import Gone, Invalid, Unavailable
from saucepan.service.changes import Changes
from saucepan.service.promises.lease import RENEW_SECONDS, Lease
from saucepan.service.promises.profile_keeper import ProfileKeeper
from saucepan.service.promises.states import Promises

# Told of each promise whenever a worker reads it: the tenant, the profile and the promise.
Observer = Callable[[str, str, PromiseView], None]

STEP_SECONDS = 0.5
MAX_STEP_SECONDS = 3
EVENTS_PER_READ = 500


class Keeper:
    def __init__(self, changes: Changes, promises: Promises, observer: Observer) -> None:
        self._store = changes.store
        self._feed = changes.feed
        self._promises = promises
        self._observer = observer
        self._fitting = asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def poll(self) -> None:
        """Read every promise, and take any lease that is free. Raises the error that has ended a tenant's task."""
        for tenant in await self._store.tenants():
            promised = False
            for profile in await self._store.profiles(tenant):
                if has_promise(profile) or self._promises.last_read(tenant, profile.name or ""):
                    loaded = await self._promises.load(tenant, profile)
                    self._observer(tenant, profile.name or "", promise_view(loaded.promise))
                promised = promised or has_promise(profile)
            if promised and tenant not in self._tasks and await (lease := Lease(self._store, tenant)).acquire():
                self._tasks[tenant] = asyncio.create_task(self._hold(tenant, lease))
        for tenant in [tenant for tenant, task in self._tasks.items() if task.done()]:
            self._tasks.pop(tenant).result()

    async def close(self) -> None:
        """End any fit, and hand the leases on."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _hold(self, tenant: str, lease: Lease) -> None:
        """Keep the tenant's promises until it has none, or until another worker takes the lease."""
        work = asyncio.create_task(self._keep(tenant, lease))
        try:
            while not (await asyncio.wait([work], timeout=RENEW_SECONDS))[0]:
                with contextlib.suppress(Unavailable):
                    if not await lease.acquire():
                        return
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            with contextlib.suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(lease.release(), 0.5)

    async def _keep(self, tenant: str, lease: Lease) -> None:
        keepers: dict[str, ProfileKeeper] = {}
        try:
            while True:
                started = time.monotonic()
                # `poll` reports a store that is unavailable.
                with contextlib.suppress(Unavailable):
                    await self._step(tenant, lease, keepers)
                    if not keepers:
                        return
                await asyncio.sleep(min(STEP_SECONDS + 4 * (time.monotonic() - started), MAX_STEP_SECONDS))
        finally:
            for keeper in keepers.values():
                await keeper.cancel_test()

    async def _step(self, tenant: str, lease: Lease, keepers: dict[str, ProfileKeeper]) -> None:
        profiles = {profile.name or "": profile for profile in await self._store.profiles(tenant)}
        await self._follow_feed(tenant, lease, keepers, profiles)
        for name, profile in profiles.items():
            if name not in keepers and has_promise(profile):
                keepers[name] = ProfileKeeper(self._store, self._promises, tenant, name, self._fitting)
            if name in keepers:
                await keepers[name].step(profile)
                if not has_promise(profile):
                    await keepers.pop(name).cancel_test()

    async def _follow_feed(
        self, tenant: str, lease: Lease, keepers: dict[str, ProfileKeeper], profiles: dict[str, Profile]
    ) -> None:
        """Tell each keeper which sessions have changed, or that it must read them all."""
        while self._feed:
            try:
                page = await self._store.events(tenant, lease.cursor, EVENTS_PER_READ)
            except (Gone, Invalid):
                lease.cursor = None
                break
            for event in page.events:
                if (name := event.entry.profile) in keepers and name in profiles:
                    keepers[name].index.notice(event.entry, profiles[name].audit_rate or 0)
            lease.cursor = page.next
            if len(page.events) < EVENTS_PER_READ:
                return
        for keeper in keepers.values():
            keeper.needs_scan = True
