"""One profile's audited sessions, as the lease's holder keeps them in memory."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace

from saucepan.core.digests import hash_fraction
from saucepan.core.feed import FeedEntry
from saucepan.core.limits import MAX_PROMISE_SESSIONS
from saucepan.core.promise.audits import Audit, audit_of
from saucepan.core.promise.setups import Setup
from saucepan.core.records import Session
from saucepan.core.settings import Settings
from saucepan.store import Query, Store, Stored

# Sessions are read this many at a time, so that no request waits long behind their decoding.
BATCH = 25


class AuditIndex:
    """It is built by a scan, and then follows the feed. `changed_at` is the monotonic time of its last change.

    A session that expires without a label stays in the index, since its answer may have been wrong. The store forgets
    it, so the index saves the unlabelled sessions for the next holder.
    """

    def __init__(self, store: Store, tenant: str, profile: str) -> None:
        self.changed_at = 0.0
        self._store = store
        self._tenant = tenant
        self._profile = profile
        self._audits: dict[str, Audit] = {}
        # Equal setups share one object.
        self._setups: dict[Setup, Setup] = {}
        self._stale: set[str] = set()
        # Sessions may name an older version of the profile, which audits more.
        self._highest_rate = 0.0
        self._saved: list[Audit] | None = None
        self._save_at = 0.0

    def notice(self, event: FeedEntry, audit_rate: float) -> None:
        """Mark the event's session for reading, unless it cannot be an audited one."""
        id, rate = event.session, max(audit_rate, self._highest_rate)
        if id and (id in self._audits or event.type == "session.labelled" or hash_fraction("audit", id) < rate):
            self._stale.add(id)

    async def scan(self, since: datetime | None) -> None:
        """Read every audited session again."""
        if self._saved is None:
            record = await self._store.get_state(self._tenant, f"promise-unlabelled/{self._profile}")
            self._saved = msgspec.msgpack.decode(zlib.decompress(record), type=list[Audit]) if record else []
            self._audits = {audit.id: audit for audit in self._saved}
        found = await self._read(Query(profile=self._profile, audited=True, since=since))
        for id in self._audits.keys() - found:
            self._update(id, None)

    async def scan_unfinished(self, since: datetime | None) -> None:
        """Read the audited sessions that have not run every round. One that has no decision is not in the feed."""
        await self._read(Query(profile=self._profile, audited=True, label_counts=False, since=since))

    async def refresh(self) -> None:
        """Read the sessions that events have named, and labelled ones that may have run their last round since."""
        recent = datetime.now(UTC) - timedelta(hours=1)
        running = [
            each.id for each in self._audits.values() if each.right and not each.finished and each.created_at > recent
        ]
        async for id, stored in self.load([*self._stale, *running[-4 * BATCH :]]):
            self._stale.discard(id)
            self._update(id, stored.session if stored else None)

    async def load(self, ids: Sequence[str]) -> AsyncIterator[tuple[str, Stored | None]]:
        for first in range(0, len(ids), BATCH):
            started, batch = time.monotonic(), ids[first : first + BATCH]
            for pair in zip(batch, await self._store.load_many(self._tenant, batch), strict=True):
                yield pair
            await _rest(started)

    def audits(self, since: datetime | None, settings: Settings, now: datetime) -> list[Audit]:
        """Return the sessions in the order in which they began, and forget those that no longer matter."""
        retention = settings.retention
        oldest = now - timedelta(max(retention.days, retention.review_days, retention.labelled_days))
        oldest = max(oldest, since or oldest)
        kept = [each for each in self._audits.values() if each.created_at >= oldest]
        kept.sort(key=lambda each: each.created_at)
        kept = kept[-MAX_PROMISE_SESSIONS:]
        self._audits = {each.id: each for each in kept}
        return kept

    async def save_unlabelled(self) -> None:
        """Store the sessions that have no label, if they have changed. The more there are, the more seldom."""
        if time.monotonic() < self._save_at:
            return
        unlabelled = [each for each in self._audits.values() if not each.counts]
        if unlabelled != self._saved:
            name = f"promise-unlabelled/{self._profile}"
            record = await asyncio.to_thread(zlib.compress, msgspec.msgpack.encode(unlabelled), 1)
            if await self._store.put_state(self._tenant, name, record, await self._store.get_state(self._tenant, name)):
                self._saved = unlabelled
        self._save_at = time.monotonic() + 1 + len(unlabelled) / 200

    async def _read(self, query: Query) -> set[str]:
        cursor, found = None, set[str]()
        while len(found) < MAX_PROMISE_SESSIONS:
            started = time.monotonic()
            page = await self._store.page(self._tenant, query, cursor, 4 * BATCH, lambda session: 0)
            for session in page.sessions:
                found.add(session.id)
                self._update(session.id, session)
            if (cursor := page.next) is None:
                break
            await _rest(started)
        return found

    def _update(self, id: str, session: Session | None) -> None:
        known = self._audits.get(id)
        audit = audit_of(session) if session and session.settings.profile == self._profile else None
        if audit and session:
            self._highest_rate = max(self._highest_rate, session.settings.audit_rate)
        if audit == known or (audit is None and known and known.expires_at <= datetime.now(UTC) and not known.counts):
            return
        self.changed_at = time.monotonic()
        if audit is None:
            del self._audits[id]
        else:
            self._audits[id] = replace(audit, setup=self._setups.setdefault(audit.setup, audit.setup))


async def _rest(started: float) -> None:
    """Pause for as long as a batch took, which leaves at least half of the worker's time to requests."""
    await asyncio.sleep(min(time.monotonic() - started, 0.02))
