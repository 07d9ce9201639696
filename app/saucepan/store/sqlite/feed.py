"""The event feed, and the notices that tell every worker of a write."""

import asyncio
import sqlite3
import time
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from functools import partial

from saucepan.core.feed import FeedEntry
from saucepan.errors import Unavailable
from saucepan.store import event_codec
from saucepan.store.base import RECHECK_SECONDS, EventPage, Notice
from saucepan.store.sqlite.database import Database

POLL_SECONDS = 0.025
KEPT_NOTICES = 5000
TRIMMED_PER_TRANSACTION = 5000


def record_write(db: sqlite3.Connection, tenant: str, session: str | None, events: Sequence[FeedEntry]) -> None:
    """Add a write's tenant, events and notice, within that write's transaction."""
    db.execute("INSERT OR IGNORE INTO tenants (tenant) VALUES (?)", (tenant,))
    for entry in events:
        db.execute("UPDATE tenants SET last_event = last_event + 1 WHERE tenant = ?", (tenant,))
        insert = "INSERT INTO events SELECT tenant, last_event, ?, ? FROM tenants WHERE tenant = ?"
        db.execute(insert, (time.time(), event_codec.pack_entry(entry), tenant))
    if session or events:
        number = db.execute("INSERT INTO notices VALUES (NULL, ?, ?, ?)", (tenant, session, bool(events))).lastrowid
        if number and number % 100 == 0:
            db.execute("DELETE FROM notices WHERE number <= ?", (number - KEPT_NOTICES,))


def feed_bounds(db: sqlite3.Connection, tenant: str) -> tuple[int, int]:
    """Return the numbers of the tenant's last trimmed event and of its last event."""
    row = db.execute("SELECT last_trimmed, last_event FROM tenants WHERE tenant = ?", (tenant,)).fetchone()
    return row or (0, 0)


class Feed(Database):
    async def events(self, tenant: str, cursor: str | None, limit: int) -> EventPage:
        def read(db: sqlite3.Connection) -> EventPage:
            last_trimmed, last_event = feed_bounds(db, tenant)
            after = last_trimmed if cursor is None else event_codec.unpack_cursor(tenant, cursor, 1)[0]
            if after < last_trimmed:
                raise event_codec.trimmed_cursor()
            if after > last_event:
                raise event_codec.unknown_cursor()
            select = "SELECT number, record FROM events WHERE tenant = ? AND number > ? ORDER BY number LIMIT ?"
            rows = db.execute(select, (tenant, after, limit))
            events = [event_codec.unpack_event(tenant, str(number), record) for number, record in rows]
            return EventPage(events, event_codec.pack_cursor(tenant, [after + len(events)]))

        return await self._reader.run(read)

    async def trim_events(self, before: datetime) -> Counter[tuple[str, str]]:
        undelivered = Counter[tuple[str, str]]()
        for tenant in await self.tenants():
            while (counts := await self._writer.run(partial(_trim, tenant, before.timestamp()))) is not None:
                undelivered.update({(tenant, receiver): count for receiver, count in counts if count})
        return undelivered

    async def changes(self) -> AsyncGenerator[Notice | None, None]:
        seen: int | None = None
        recheck_at = 0.0
        while True:
            try:
                rows = await self._reader.run(partial(_notices, seen))
            except Unavailable:
                yield None
                await asyncio.sleep(1)
                continue
            if seen is None or (rows and rows[0][0] != seen + 1) or time.monotonic() > recheck_at:
                recheck_at = time.monotonic() + RECHECK_SECONDS
                yield None
            if seen is not None:
                for _, tenant, session, has_events in rows:
                    yield Notice(tenant, session, bool(has_events))
            seen = rows[-1][0] if rows else seen or 0
            await asyncio.sleep(POLL_SECONDS)


def _notices(after: int | None, db: sqlite3.Connection) -> list[tuple[int, str, str | None, int]]:
    """Return the notices past that number, or with None only the latest."""
    if after is None:
        return db.execute("SELECT * FROM notices ORDER BY number DESC LIMIT 1").fetchall()
    return db.execute("SELECT * FROM notices WHERE number > ? ORDER BY number", (after,)).fetchall()


def _trim(tenant: str, before: float, db: sqlite3.Connection) -> list[tuple[str, int]] | None:
    """Remove some old events. Return how many each receiver had not acknowledged, or None if there were none."""
    last = 0
    select = "SELECT number, written_at FROM events WHERE tenant = ? ORDER BY number LIMIT ?"
    for number, written_at in db.execute(select, (tenant, TRIMMED_PER_TRANSACTION)).fetchall():
        if written_at >= before:
            break
        last = number
    if not last:
        return None
    select = """SELECT receiver, max(:last - max(last_claimed, last_trimmed), 0) + (SELECT count(*) FROM deliveries
            WHERE tenant = :tenant AND receiver = receivers.receiver AND number <= :last)
        FROM receivers JOIN tenants USING (tenant) WHERE tenant = :tenant"""
    undelivered = db.execute(select, {"tenant": tenant, "last": last}).fetchall()
    db.execute("DELETE FROM events WHERE tenant = ? AND number <= ?", (tenant, last))
    db.execute("DELETE FROM deliveries WHERE tenant = ? AND number <= ?", (tenant, last))
    db.execute("UPDATE tenants SET last_trimmed = ? WHERE tenant = ?", (last, tenant))
    return undelivered
