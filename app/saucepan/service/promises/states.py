"""Reading and writing the state of promises. Each is stored in one step with any version of its profile."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from saucepan.certify import promises
from saucepan.core.feed import FeedEntry
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import AuditExport
from saucepan.core.promise.records import Promise
from saucepan.core.promise.views import PromiseView, promise_view
from saucepan.core.settings import DEFAULT_PROFILE
from saucepan.errors import NotFound
from saucepan.service.changes import Changes
from saucepan.store.base import NewProfile, StateWrite
from saucepan.store.updates import promise_key

# Takes a promise and its profile's latest version. Returns the next promise, and a new version if the admin wants one.
PromiseChange = Callable[[Promise, Profile], Awaitable[tuple[Promise, Profile | None]]]


class Promises:
    def __init__(self, changes: Changes) -> None:
        self._store = changes.store
        self._feed = changes.feed
        self._last_read: dict[tuple[str, str], Promise] = {}

    async def view(self, tenant: str, name: str) -> PromiseView:
        """Return a profile's promise. Raises `NotFound` if there is no such profile."""
        promise = await self.get(tenant, name)
        if not promise.version and name != DEFAULT_PROFILE:
            raise NotFound(f"there is no profile {name}")
        return promise_view(promise)

    async def get(self, tenant: str, name: str) -> Promise:
        """Read the state from the store. A session is never judged by an older one."""
        promise = await promise_key(self._store, tenant, name).get()
        if promise.is_behind:
            promise, _ = await self._with_latest_version(tenant, name, promise)
        return self._remember(tenant, name, promise)

    async def audits(self, tenant: str, name: str, cursor: str | None) -> AuditExport:
        page = await self._store.audits(tenant, cursor)
        return AuditExport([each for each in page.audits if each.profile == name], page.next if page.audits else None)

    def last_read(self, tenant: str, name: str) -> Promise | None:
        """Return the state as this worker read it within the last seconds, or None if it has seen no promise."""
        return self._last_read.get((tenant, name))

    async def update(self, tenant: str, name: str, change: PromiseChange) -> tuple[Promise, Profile]:
        """Store a change, its event, and the version that it calls for. Return the promise and the latest version."""
        latest = Profile()

        async def write(stored: Promise) -> StateWrite[Promise]:
            nonlocal latest
            promise, latest = await self._with_latest_version(tenant, name, stored)
            (promise, wanted), now = await change(promise, latest), datetime.now(UTC)
            promise, profile = promises.publish(promise, latest, wanted, now)
            events, new = [], None
            if self._feed and promises.is_news(stored, promise):
                view = msgspec.to_builtins(promise_view(promise))
                events.append(FeedEntry("promise.changed", now, None, name, data=view))
            if profile:
                latest = replace(profile, name=name)
                new = NewProfile(name, promise.version, replace(profile, name=UNSET, version=UNSET))
            return StateWrite(promise, events, new)

        promise = await promise_key(self._store, tenant, name).update(write)
        return self._remember(tenant, name, promise), latest

    def _remember(self, tenant: str, name: str, promise: Promise) -> Promise:
        if promise.target_error is not None or (tenant, name) in self._last_read:
            self._last_read[tenant, name] = promise
        return promise

    async def _with_latest_version(self, tenant: str, name: str, promise: Promise) -> tuple[Promise, Profile]:
        """Apply the versions that were stored after the state was read, or before it was migrated."""
        latest = await self._store.profile(tenant, name, None) or Profile(name=name, version=0)
        for version in range(promise.version + 1, (latest.version or 0) + 1):
            promise = promises.with_version(promise, await self._store.profile(tenant, name, version) or latest)
        return replace(promise, is_behind=False), latest
