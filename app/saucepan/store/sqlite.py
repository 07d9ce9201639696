"""The SQLite store: one file, shared by any number of workers on one machine."""

import asyncio
import contextlib
import heapq
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.core.records import Session
from saucepan.errors import Invalid, Unavailable
from saucepan.store import codec
from saucepan.store.base import TIMEOUT_SECONDS, Query, Stored, position, state, too_many_profiles

T = TypeVar("T")

SCHEMA_VERSION = 1
SHED_PER_WRITE = 16

_SCHEMA = (
    """CREATE TABLE sessions (
        tenant TEXT NOT NULL, id TEXT NOT NULL, position TEXT NOT NULL, profile TEXT NOT NULL,
        state TEXT NOT NULL, expires_at REAL NOT NULL, record BLOB NOT NULL, PRIMARY KEY (tenant, id))""",
    "CREATE INDEX sessions_by_state ON sessions (tenant, state, position, expires_at, id)",
    "CREATE INDEX sessions_by_profile ON sessions (tenant, profile, state, position, expires_at, id)",
    "CREATE INDEX sessions_by_expiry ON sessions (expires_at)",
    """CREATE TABLE profiles (
        tenant TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (tenant, name, version))""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_LIVE = "FROM sessions WHERE tenant = ? AND id = ? AND expires_at > ?"


class _Worker:
    """One connection on a thread of its own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "saucepan-sqlite")
        self._connection: sqlite3.Connection | None = None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await asyncio.wrap_future(self._thread.submit(lambda: work(self._connect())))
        except TimeoutError:
            raise Unavailable("the SQLite store is busy or locked; try again") from None
        except sqlite3.Error as error:
            raise Unavailable(f"the SQLite store failed: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            db = sqlite3.connect(self._path, TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
            _prepare(db)
            self._connection = db
        return self._connection

    def close(self) -> None:
        self._thread.shutdown()
        if self._connection:
            self._connection.close()


class SqliteStore:
    def __init__(self, url: str) -> None:
        name = url.removeprefix("sqlite:///")
        if name in (url, "", ":memory:"):
            raise Invalid("a SQLite store needs a file: sqlite:///relative.db or sqlite:////absolute/path.db")
        path = Path(name).absolute()
        # Polls do not queue behind a write that waits for the disk.
        self._reader, self._writer = _Worker(path), _Worker(path)

    async def load(self, tenant: str, id: str) -> Stored | None:
        record = await self._reader.run(lambda db: _record(db, tenant, id))
        return None if record is None else codec.unpack_session(record)

    async def save(self, tenant: str, session: Session, previous: Stored | None) -> bool:
        row = (tenant, session.id, position(session), session.settings.profile, state(session))
        values = (*row, session.expires_at.timestamp(), codec.pack_session(session))

        def write(db: sqlite3.Connection) -> bool:
            with _transaction(db):
                if _record(db, tenant, session.id) != (previous.record if previous else None):
                    return False
                db.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", values)
                db.execute(
                    "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE expires_at <= ? LIMIT ?)",
                    (time.time(), SHED_PER_WRITE),
                )
                return True

        return await self._writer.run(write)

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        return True  # What can be read has been committed.

    async def delete(self, tenant: str, stored: Stored) -> bool:
        values = (tenant, stored.session.id, time.time(), stored.record)
        return await self._writer.run(lambda db: db.execute(f"DELETE {_LIVE} AND record = ?", values).rowcount > 0)

    async def page(self, tenant: str, query: Query, before: str | None, limit: int) -> list[Session]:
        select = f"""SELECT position, id FROM sessions WHERE tenant = :tenant AND state = :state
            {"AND profile = :profile" if query.profile else ""} AND position >= :earliest AND position < :before
            AND expires_at > :now ORDER BY position DESC LIMIT :limit"""
        values = {"tenant": tenant, "profile": query.profile, "limit": limit, "now": time.time()}
        values |= {"earliest": query.earliest(), "before": before or "~"}

        def read(db: sqlite3.Connection) -> list[bytes]:
            with _transaction(db, "DEFERRED"):
                found = [row for each in query.states() for row in db.execute(select, values | {"state": each})]
                newest = heapq.nlargest(limit, found)
                return [db.execute(f"SELECT record {_LIVE}", (tenant, id, 0)).fetchone()[0] for _, id in newest]

        return [codec.unpack_session(record).session for record in await self._reader.run(read)]

    async def add_profile(self, tenant: str, name: str, profile: Profile) -> int:
        def write(db: sqlite3.Connection) -> int:
            with _transaction(db):
                select = "SELECT name, max(version) FROM profiles WHERE tenant = ? GROUP BY name"
                latest: dict[str, int] = dict(db.execute(select, (tenant,)).fetchall())
                if name not in latest and len(latest) >= MAX_PROFILES:
                    raise too_many_profiles()
                version = latest.get(name, 0) + 1
                row = (tenant, name, version, codec.pack_profile(profile))
                db.execute("INSERT INTO profiles VALUES (?, ?, ?, ?)", row)
                return version

        return await self._writer.run(write)

    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        select = """SELECT record, name, version FROM profiles WHERE tenant = ? AND name = ?
            AND version = coalesce(?, version) ORDER BY version DESC LIMIT 1"""
        row = await self._reader.run(lambda db: db.execute(select, (tenant, name, version)).fetchone())
        return codec.unpack_profile(*row) if row else None

    async def profiles(self, tenant: str) -> list[Profile]:
        select = "SELECT record, name, max(version) FROM profiles WHERE tenant = ? GROUP BY name ORDER BY name"
        rows = await self._reader.run(lambda db: db.execute(select, (tenant,)).fetchall())
        return [codec.unpack_profile(*row) for row in rows]

    async def ping(self) -> None:
        await self._reader.run(lambda db: db.execute("SELECT 1 FROM sessions LIMIT 1").fetchall())

    async def concerns(self) -> list[str]:
        await self.ping()
        return []

    async def close(self) -> None:
        self._reader.close()
        self._writer.close()


def _record(db: sqlite3.Connection, tenant: str, id: str) -> bytes | None:
    row = db.execute(f"SELECT record {_LIVE}", (tenant, id, time.time())).fetchone()
    return row[0] if row else None


@contextlib.contextmanager
def _transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield


def _prepare(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA secure_delete = FAST")
    if _schema_version(db) == 0:
        with _transaction(db):
            if _schema_version(db) == 0:
                for statement in _SCHEMA:
                    db.execute(statement)
    if (version := _schema_version(db)) != SCHEMA_VERSION:
        raise Unavailable(
            f"the SQLite file has schema {version}, which a newer Saucepan wrote; upgrade",
            code="newer_format",
        )
    db.execute("PRAGMA journal_mode = WAL")


def _schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
