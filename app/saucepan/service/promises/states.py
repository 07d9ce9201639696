"""Reading and writing the state of promises."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from saucepan.core.feed import FeedEntry
from saucepan.core.profiles import Profile
from saucepan.core.promise import steps
from saucepan.core.promise.records import Promise
from saucepan.core.promise.views import PromiseView, promise_view
from saucepan.service.changes import Changes
from saucepan.service.profiles import stored_profile
from saucepan.store.base import NewProfile

# A new session may use a state that is this old, unless the profile has a newer version.
CACHE_SECONDS = 2.0
# A state that is further behind its profile skips the older versions.
MAX_VERSIONS_REPLAYED = 100


class Loaded(NamedTuple):
    """`promise` is `stored`, which was decoded from `record`, brought up to date with `profile`."""

    profile: Profile
    promise: Promise
    stored: Promise
    record: bytes | None


class Promises:
    def __init__(self, changes: Changes) -> None:
        self._store = changes.store
        self._feed = changes.feed
        # By tenant and profile: the state, and when it was read.
        self._cache: dict[tuple[str, str], tuple[Promise, float]] = {}

    async def view(self, tenant: str, name: str) -> PromiseView:
        """Return a profile's promise. Raises `NotFound` if there is no such profile."""
        profile = await stored_profile(self._store, tenant, name)
        if not steps.has_promise(profile):
            return promise_view(steps.NO_PROMISE)
        return promise_view((await self.load(tenant, profile)).promise)

    def last_read(self, tenant: str, name: str) -> Promise | None:
        """Return the state as this worker last read it, which it does every few seconds."""
        cached = self._cache.get((tenant, name))
        return cached[0] if cached else None

    async def for_new_session(self, tenant: str, profile: Profile) -> Promise | None:
        """Return the state, or None if that version of the profile promises nothing."""
        if not steps.has_promise(profile):
            return None
        promise, read_at = self._cache.get((tenant, profile.name or ""), (None, 0.0))
        if promise and promise.version >= (profile.version or 0) and time.monotonic() - read_at < CACHE_SECONDS:
            return promise
        return (await self.load(tenant, profile)).promise

    async def load(self, tenant: str, profile: Profile) -> Loaded:
        """Read the state. It may already account for versions later than `profile`."""
        name, latest, read_at = profile.name or "", profile.version or 0, time.monotonic()
        record = await self._store.get_state(tenant, f"promise/{name}")
        promise = stored = msgspec.json.decode(record, type=Promise) if record else steps.NO_PROMISE
        for version in range(max(stored.version, latest - MAX_VERSIONS_REPLAYED) + 1, latest + 1):
            each = profile if version == latest else await stored_profile(self._store, tenant, name, version)
            promise = steps.with_version(promise, each)
        self._cache[tenant, name] = promise, read_at
        return Loaded(profile, promise, stored, record)

    async def save(self, tenant: str, loaded: Loaded, promise: Promise) -> bool:
        """Store the state, its event and any version that it calls for, in one step.

        Return False if the state or, where a version is due, the profile has changed since `loaded`.
        """
        name, now, new = loaded.profile.name or "", datetime.now(UTC), None
        if promise.version != loaded.profile.version:
            return False
        if profile := steps.next_version(promise, loaded.profile):
            new = NewProfile(name, promise.version + 1, replace(profile, name=UNSET, version=UNSET, created_at=now))
            promise = replace(promise, version=new.version)
        if promise == loaded.stored:
            return True
        events = []
        if self._feed and steps.is_news(loaded.stored, promise):
            events.append(
                FeedEntry("promise.changed", now, None, name, data=msgspec.to_builtins(promise_view(promise)))
            )
        key, record = f"promise/{name}", msgspec.json.encode(promise)
        if saved := await self._store.put_state(tenant, key, record, loaded.record, events=events, profile=new):
            self._cache[tenant, name] = promise, time.monotonic()
        return saved
