"""Sessions and the deadlines of their open rounds.

A tenant's open rounds are in one sorted set, so that counting them or finding the due ones is one command. That key is
in another slot than the sessions. So a round is added to it before the write that opens it, and removed after the write
that closes it. A crash in between leaves only a surplus member, which `due_rounds` removes.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta

from saucepan.core.feed import FeedEntry
from saucepan.core.promise.audits import Audit, audit_of, audit_of_deleted
from saucepan.core.records import Session
from saucepan.core.report.counters import CounterRow, counter_change
from saucepan.errors import Unavailable
from saucepan.store import codec
from saucepan.store.base import stamp
from saucepan.store.codec import Stored
from saucepan.store.event_codec import pack_entry
from saucepan.store.listing import state
from saucepan.store.redis import keys
from saucepan.store.redis.audits import audit_arguments
from saucepan.store.redis.client import Client, Script, now_milliseconds
from saucepan.store.redis.link import Command

# A surplus deadline is kept this long after it is due, in case the write that opens its round is still on its way.
SURPLUS_DEADLINE_AGE = timedelta(seconds=30)

_SAVE = Script("index", "audits", "save")
_DELETE = Script("index", "audits", "delete")


class Sessions(Client):
    async def load(self, tenant: str, id: str) -> Stored | None:
        key = keys.session(tenant, id)
        record = await self._redis.call(key, ("GET", key))
        return None if record is None else codec.unpack_session(record)

    async def records(self, tenant: str, ids: Sequence[str]) -> list[bytes | None]:
        return list(await asyncio.gather(*(self._command("GET", keys.session(tenant, id)) for id in ids)))

    async def all_session_ids(self) -> AsyncIterator[tuple[str, list[str]]]:
        async for found in self._scan():
            for tenant in {key["tenant"] for key in found if key["id"]}:
                yield tenant, [key["id"] for key in found if key["id"] and key["tenant"] == tenant]

    async def save(
        self, tenant: str, session: Session, previous: Stored | None, events: Sequence[FeedEntry] = ()
    ) -> Stored | None:
        await self._register(tenant)
        record = codec.pack_session(session)
        old, new = deadline_member(previous.session) if previous else None, deadline_member(session)
        if new and new != old:
            await self._command("ZADD", keys.open_rounds(tenant), 0, new, write=True)
        try:
            saved = await self._write(tenant, session, record, previous, events)
        finally:
            # A write whose reply was lost may have been applied.
            self._publisher.add(tenant, session.id, bool(events))
        if new != old and (unused := old if saved else new):
            with contextlib.suppress(Unavailable):
                # A rival write that won the race may have the same deadline.
                rival = None if saved else await self.load(tenant, session.id)
                if not rival or deadline_member(rival.session) != unused:
                    await self._command("ZREM", keys.open_rounds(tenant), unused)
        return Stored(session, record) if saved else None

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        # The first write's own WAIT may have failed, and a WAIT covers only what its connection wrote.
        return not self._redis.wait_replicas or await self._write(tenant, stored.session, stored.record, stored, ())

    async def delete(self, tenant: str, stored: Stored, events: Sequence[FeedEntry] = ()) -> bool:
        id = stored.session.id
        with contextlib.suppress(Unavailable):  # A full Redis refuses this, and must still delete.
            await self._register(tenant)
        audit = audit_of_deleted(stored.session, datetime.now(UTC))
        arguments: Command = (
            stored.revision,
            id,
            now_milliseconds(),
            *audit_arguments(audit),
            *map(pack_entry, events),
        )
        try:
            deleted = bool(await self._run(_DELETE, _written_keys(tenant, id, events, audit), *arguments, write=True))
        finally:
            self._publisher.add(tenant, id, bool(events))
        if deleted and (unused := deadline_member(stored.session)):
            with contextlib.suppress(Unavailable):
                await self._command("ZREM", keys.open_rounds(tenant), unused)
        return deleted

    async def due_rounds(self, now: datetime, limit: int = 100) -> list[tuple[str, Stored]]:
        found = await asyncio.gather(*(self._due_rounds(tenant, now, limit) for tenant in await self.tenants()))
        earliest_first = sorted((each for due in found for each in due), key=lambda each: each[0])
        return [(tenant, stored) for _, tenant, stored in earliest_first]

    async def count_open_rounds(self, tenant: str) -> int:
        return int(await self._command("ZCARD", keys.open_rounds(tenant)))

    async def _write(
        self, tenant: str, session: Session, record: bytes, previous: Stored | None, events: Sequence[FeedEntry]
    ) -> bool:
        revision, audit = previous.revision if previous else b"", audit_of(session)
        change = counter_change(previous.session if previous else None, session)
        arguments: Command = (revision, record, index_entry(session), now_milliseconds(), *audit_arguments(audit))
        arguments += (change.row, change.counts.as_text()) if change else ("", "")
        written = _written_keys(tenant, session.id, events, audit, change)
        return bool(await self._run(_SAVE, written, *arguments, *map(pack_entry, events), write=True))

    async def _due_rounds(self, tenant: str, now: datetime, limit: int) -> list[tuple[str, str, Stored]]:
        """Return the deadline, tenant and session of up to `limit` due rounds, and remove old surplus deadlines."""
        key, low, high = keys.open_rounds(tenant), "-", f"({stamp(now)}!"
        surplus_before = stamp(datetime.now(UTC) - SURPLUS_DEADLINE_AGE)
        due: list[tuple[str, str, Stored]] = []
        while len(due) < limit:
            members = [each.decode() for each in await self._command("ZRANGEBYLEX", key, low, high, "LIMIT", 0, limit)]
            loaded = await self.load_many(tenant, [member.partition(" ")[2] for member in members])
            for member, stored in zip(members, loaded, strict=True):
                if stored and deadline_member(stored.session) == member:
                    due.append((member, tenant, stored))
                elif member < surplus_before:
                    await self._command("ZREM", key, member)
            if len(members) < limit:
                break
            low = f"({members[-1]}"
        return due[:limit]


def index_entry(session: Session) -> str:
    """Return the text from which lua/index.lua derives a session's members of the index."""
    settings, expires = session.settings, math.ceil(session.expires_at.timestamp() * 1000)
    created = stamp(session.created_at)
    return f"{session.id} {created} {state(session)} {settings.profile} {settings.profile_version} {expires:013}"


def deadline_member(session: Session) -> str | None:
    return f"{stamp(session.open_round.closes_at)} {session.id}" if session.open_round else None


def _written_keys(
    tenant: str, id: str, events: Sequence[FeedEntry], audit: Audit | None, change: CounterRow | None = None
) -> list[str]:
    """Return a script's KEYS. One that it does not write is left out, since it may not exist; see `Script`."""
    shard, written = keys.shard_of(id), list(keys.index_and_session(tenant, id))
    if events:
        written.append(keys.key(tenant, shard, "feed"))
    if change:
        written.append(keys.counters(tenant, shard, change.profile, change.day))
    if audit:
        written.append(keys.key(tenant, shard, "audits"))
    return written
