"""Sessions, their lists and their deadlines."""

import heapq
import re
import sqlite3
import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import asdict

from saucepan.core.feed import FeedEntry
from saucepan.core.limits import NAME_PATTERN
from saucepan.core.promise.audits import audit_of, audit_of_deleted
from saucepan.core.records import Session
from saucepan.core.report.counters import counter_change
from saucepan.store import codec, listing
from saucepan.store.base import IndexReport, Query
from saucepan.store.codec import Stored
from saucepan.store.sqlite.audits import write_audit
from saucepan.store.sqlite.counters import add_to_counters
from saucepan.store.sqlite.database import Database
from saucepan.store.sqlite.feed import record_write
from saucepan.store.sqlite.schema import INDEX_COLUMNS, index_values

EXPIRED_PER_WRITE = 16
SCANNED_PER_TRANSACTION = 200

_LIVE = "FROM sessions WHERE tenant = ? AND id = ? AND expires_at > ?"
_OPEN = "FROM sessions INDEXED BY sessions_by_deadline WHERE tenant = ? AND closes_at IS NOT NULL AND expires_at > ?"
# REPLACE would not run the trigger that counts the old row out.
_UPSERT = f"""INSERT INTO sessions (tenant, id, record, {INDEX_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (tenant, id) DO UPDATE SET (record, {INDEX_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?)"""
_REINDEX = f"UPDATE sessions SET ({INDEX_COLUMNS}) = (?, ?, ?, ?, ?, ?) WHERE rowid = ?"


class Sessions(Database, listing.Paging):
    async def records(self, tenant: str, ids: Sequence[str]) -> list[bytes | None]:
        return await self._reader.run(lambda db: [_record(db, tenant, id) for id in ids])

    async def all_session_ids(self) -> AsyncIterator[tuple[str, list[str]]]:
        def read(tenant: str, after: str, db: sqlite3.Connection) -> list[str]:
            select = "SELECT id FROM sessions WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?"
            return [id for (id,) in db.execute(select, (tenant, after, SCANNED_PER_TRANSACTION))]

        for tenant in await self.tenants():
            ids = [""]
            while ids := await self._reader.run(partial(read, tenant, ids[-1])):
                yield tenant, ids

    async def save(
        self, tenant: str, session: Session, previous: Stored | None, events: Sequence[FeedEntry] = ()
    ) -> Stored | None:
        stored = Stored(session, codec.pack_session(session))
        expired = "SELECT rowid FROM sessions WHERE expires_at <= ? LIMIT ?"

        def write(db: sqlite3.Connection) -> bool:
            if not write_session(db, tenant, stored, previous):
                return False
            db.execute(f"DELETE FROM sessions WHERE rowid IN ({expired})", (time.time(), EXPIRED_PER_WRITE))
            record_write(db, tenant, session.id, events)
            return True

        return stored if await self._writer.run(write) else None

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        return True  # What can be read has been committed.

    async def delete(self, tenant: str, stored: Stored, events: Sequence[FeedEntry] = ()) -> bool:
        def write(db: sqlite3.Connection) -> bool:
            values = (tenant, stored.session.id, time.time(), stored.record)
            if not db.execute(f"DELETE {_LIVE} AND record = ?", values).rowcount:
                return False
            write_audit(db, tenant, audit_of_deleted(stored.session, datetime.now(UTC)))
            record_write(db, tenant, stored.session.id, events)
            return True

        return await self._writer.run(write)

    async def positions(
        self, tenant: str, query: Query, after: str | None, wanted: int
    ) -> AsyncGenerator[list[str], None]:
        while batch := await self._reader.run(partial(_positions, tenant, query, after, wanted)):
            yield batch
            if len(batch) < wanted:
                return
            after = batch[-1]

    async def count(self, tenant: str, query: Query) -> int:
        matching, values = _matching(tenant, query)
        if query.since or query.id_prefix:
            select = f"SELECT count(*) {matching} AND {_any_state(query)}"
        else:
            where = " AND ".join([*_owner_conditions(query), _any_state(query)])
            expired = (
                f"SELECT count(*) FROM sessions INDEXED BY sessions_by_expiry WHERE expires_at <= :now AND {where}"
            )
            select = f"SELECT total(sessions) - ({expired}) FROM counts WHERE {where}"
        return int(await self._reader.run(lambda db: db.execute(select, values).fetchone()[0]))

    async def due_rounds(self, now: datetime, limit: int = 100) -> list[tuple[str, Stored]]:
        select = f"SELECT closes_at, tenant, record {_OPEN} AND closes_at <= ? ORDER BY closes_at LIMIT ?"

        def read(db: sqlite3.Connection) -> list[tuple[float, str, bytes]]:
            tenants, values = db.execute("SELECT tenant FROM tenants").fetchall(), (time.time(), now.timestamp(), limit)
            return sorted(row for (tenant,) in tenants for row in db.execute(select, (tenant, *values)))

        return [(tenant, codec.unpack_session(record)) for _, tenant, record in await self._reader.run(read)]

    async def count_open_rounds(self, tenant: str) -> int:
        values = (tenant, time.time())
        return int(await self._reader.run(lambda db: db.execute(f"SELECT count(*) {_OPEN}", values).fetchone()[0]))

    async def check_indexes(self, *, repair: bool) -> IndexReport:
        report = IndexReport()

        def check_sessions(after: int, db: sqlite3.Connection) -> int:
            select = f"SELECT rowid, record, {INDEX_COLUMNS} FROM sessions WHERE rowid > ? AND expires_at > ?"
            rows = db.execute(f"{select} ORDER BY rowid LIMIT ?", (after, time.time(), SCANNED_PER_TRANSACTION))
            last = 0
            for last, record, *indexed in rows.fetchall():
                report.sessions += 1
                if tuple(indexed) != (values := index_values(codec.unpack_session(record).session)):
                    report.missing += 1
                    if repair:
                        db.execute(_REINDEX, (*values, last))
            return last

        after = 0
        while after := await (self._writer if repair else self._reader).run(partial(check_sessions, after), None):
            pass
        problems = await self._reader.run(lambda db: db.execute("PRAGMA integrity_check").fetchall(), None)
        report.stale = sum(problem != "ok" for (problem,) in problems)
        if report.stale and repair:
            await self._writer.run(lambda db: db.execute("REINDEX"), None)
        return report


def write_session(db: sqlite3.Connection, tenant: str, new: Stored, previous: Stored | None) -> bool:
    """Write a session's row, audit and counters. Return False, and write nothing, unless `previous` is stored."""
    if _record(db, tenant, new.session.id) != (previous.record if previous else None):
        return False
    columns = (new.record, *index_values(new.session))
    db.execute(_UPSERT, (tenant, new.session.id, *columns, *columns))
    write_audit(db, tenant, audit_of(new.session))
    add_to_counters(db, tenant, counter_change(previous.session if previous else None, new.session))
    return True


def _record(db: sqlite3.Connection, tenant: str, id: str) -> bytes | None:
    row = db.execute(f"SELECT record {_LIVE}", (tenant, id, time.time())).fetchone()
    return row[0] if row else None


def _matching(tenant: str, query: Query) -> tuple[str, dict[str, object]]:
    """Return the FROM and WHERE clauses for all of the query but its states, and their parameters."""
    index, conditions = "sessions_by_state", [*_owner_conditions(query), "position >= :earliest", "expires_at > :now"]
    values = asdict(query) | {"tenant": tenant, "earliest": listing.earliest(query), "now": time.time()}
    if query.profile:
        index = "sessions_by_profile"
    if query.profile_version is not None:
        index = "sessions_by_version"
    if query.id_prefix:
        index = "sqlite_autoindex_sessions_1"
        # "~" sorts after every character that an id can have, and is not one of them.
        values["low"] = low = query.id_prefix if re.fullmatch(NAME_PATTERN, query.id_prefix) else "~"
        values["high"] = low + "~"
        conditions.append("id >= :low AND id < :high")
    return f"FROM sessions INDEXED BY {index} WHERE {' AND '.join(conditions)}", values


def _owner_conditions(query: Query) -> list[str]:
    """Return the conditions on the tenant, the profile and its version."""
    named = {"tenant": True, "profile": bool(query.profile), "profile_version": query.profile_version is not None}
    return [f"{column} = :{column}" for column, used in named.items() if used]


def _any_state(query: Query) -> str:
    return "state IN ({})".format(", ".join(f"'{code}'" for code in listing.states(query)) or "''")


def _positions(tenant: str, query: Query, after: str | None, limit: int, db: sqlite3.Connection) -> list[str]:
    matching, values = _matching(tenant, query)
    values |= {"limit": limit, "before": after or "~"}
    if query.id_prefix:
        if after:
            # "!" sorts before every character that an id can have.
            values["low"] = max(str(values["low"]), listing.id_at(after) + "!")
        select = f"SELECT position {matching} AND {_any_state(query)} ORDER BY id LIMIT :limit"
        return [position for (position,) in db.execute(select, values)]
    select = f"SELECT position {matching} AND state = :state AND position < :before ORDER BY position DESC LIMIT :limit"
    found: list[str] = []
    for code in listing.states(query):
        found = heapq.nlargest(limit, found + [row[0] for row in db.execute(select, values | {"state": code})])
        if len(found) == limit:
            values["earliest"] = found[-1]  # Nothing older can be in this batch.
    return found
