"""The background job that finds the profiles with a promise, and keeps those of each tenant whose lease it gets."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from functools import partial

from saucepan.certify.promises import has_promise
from saucepan.core.promise.views import PromiseView, promise_view
from saucepan.errors import Unavailable
from saucepan.service.profiles import Profiles
from saucepan.service.promises.audit_index import AuditIndex
from saucepan.service.promises.profile_keeper import ProfileKeeper
from saucepan.service.promises.states import Promises
from saucepan.store import Store
from saucepan.store.leases import run_under_lease

# Told of each promise whenever a worker reads it: the tenant, the profile and the promise.
Observer = Callable[[str, str, PromiseView], None]

STEP_SECONDS = 0.5
MAX_STEP_SECONDS = 3


class Keeper:
    def __init__(self, store: Store, profiles: Profiles, promises: Promises, observer: Observer) -> None:
        self._store = store
        self._profiles = profiles
        self._promises = promises
        self._observer = observer
        self._fitting = asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def poll(self) -> None:
        """Read every promise, and take any lease that is free. Raises the error that has ended a tenant's task."""
        for tenant in [tenant for tenant, task in self._tasks.items() if task.done()]:
            self._tasks.pop(tenant).result()
        for tenant in await self._store.tenants():
            profiles = await self._profiles.latest(tenant)
            for profile in profiles:
                name = profile.name or ""
                if has_promise(profile) or self._promises.last_read(tenant, name):
                    self._observer(tenant, name, promise_view(await self._promises.get(tenant, name)))
            if any(map(has_promise, profiles)) and tenant not in self._tasks:
                keeping = run_under_lease(self._store, f"promises/{tenant}", partial(self._keep, tenant))
                self._tasks[tenant] = asyncio.create_task(keeping)

    async def close(self) -> None:
        """End any fit, and hand the leases on."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _keep(self, tenant: str) -> None:
        """Keep the tenant's promises until it has none."""
        index, keepers = AuditIndex(self._store, tenant), dict[str, ProfileKeeper]()
        try:
            while True:
                started = time.monotonic()
                # `poll` reports a store that is unavailable.
                with contextlib.suppress(Unavailable):
                    await self._step(tenant, index, keepers)
                    if not keepers:
                        return
                await asyncio.sleep(min(STEP_SECONDS + 4 * (time.monotonic() - started), MAX_STEP_SECONDS))
        finally:
            for keeper in keepers.values():
                await keeper.cancel_test()

    async def _step(self, tenant: str, index: AuditIndex, keepers: dict[str, ProfileKeeper]) -> None:
        names = [profile.name or "" for profile in await self._store.profiles(tenant) if has_promise(profile)]
        for name in keepers.keys() - names:
            await keepers.pop(name).cancel_test()
        await index.refresh()
        for name in names:
            if name not in keepers:
                keepers[name] = ProfileKeeper(self._store, self._promises, index, tenant, name, self._fitting)
            await keepers[name].step()
