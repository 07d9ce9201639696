"""The connections to the file. Each has its own thread, so that the event loop never waits for the disk."""

import asyncio
import contextlib
import sqlite3
import stat
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from saucepan.errors import Invalid, Unavailable
from saucepan.store.base import TIMEOUT_SECONDS, Store
from saucepan.store.sqlite.schema import update_schema

T = TypeVar("T")

# About the 1,000 pages at which SQLite itself would copy its log into the file.
WRITES_PER_CHECKPOINT = 80
# More than a session's write needs, so that the probe fails whenever that would.
PROBE_BYTES = 128 * 1024


class Connection:
    """Runs functions one at a time, each in a transaction that the statement `begin` starts."""

    begin = "BEGIN DEFERRED"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "saucepan-sqlite")
        self._opening: Future[sqlite3.Connection] | None = None
        self._db: sqlite3.Connection | None = None

    async def run(self, work: Callable[[sqlite3.Connection], T], seconds: float | None = TIMEOUT_SECONDS) -> T:
        try:
            db = self._db or await self._opened()
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(self._thread.submit(self._transact, db, work))
        except TimeoutError:
            raise Unavailable("the SQLite store is busy or locked; try again") from None
        except sqlite3.Error as error:
            raise Unavailable(f"the SQLite store failed: {error}") from None

    def close(self) -> None:
        self._thread.shutdown()
        if self._db:
            self._db.close()

    async def _opened(self) -> sqlite3.Connection:
        """Wait for the file to open. There is no timeout, because a new index takes long to build."""
        if self._opening is None or self._opening.done():
            self._opening = self._thread.submit(self._open)
        return await asyncio.shield(asyncio.wrap_future(self._opening))

    def _open(self) -> sqlite3.Connection:
        if self._db is None:
            db = sqlite3.connect(self._path, TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA secure_delete = FAST")
                db.execute("PRAGMA wal_autocheckpoint = 0")  # See `Writer`.
                if update_schema(db):
                    _make_private(self._path)
                _use_write_ahead_log(db)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def _transact(self, db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
        db.execute(self.begin)
        with db:
            return work(db)


class Writer(Connection):
    """The connection that writes. It also makes the checkpoints, which copy the write-ahead log into the file.

    Before SQLite 3.51.3, a write during another connection's checkpoint can corrupt the file (the "WAL-reset bug").
    SQLite's own checkpoints run without the write lock, so several workers could meet that. These hold the lock.
    """

    begin = "BEGIN IMMEDIATE"
    _writes = 0

    def _transact(self, db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
        self._writes += 1
        if self._writes % WRITES_PER_CHECKPOINT == 0:
            # After a failure, as on a full disk, the log is still whole and the next checkpoint copies it.
            with contextlib.suppress(sqlite3.Error):
                super()._transact(db, self._checkpoint)
        return super()._transact(db, work)

    def _checkpoint(self, _holding_the_lock: sqlite3.Connection) -> None:
        # A connection cannot make a checkpoint within its own transaction.
        with contextlib.closing(sqlite3.connect(self._path, TIMEOUT_SECONDS)) as other:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _make_private(path: Path) -> None:
    """Restrict the files to their owner if every user can read them, which is how earlier releases created them."""
    for each in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        with contextlib.suppress(OSError):  # It may be absent, or another user's.
            if each.stat().st_mode & stat.S_IROTH:
                each.chmod(0o600)


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this change needs, so workers that open a new file together retry."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


class Database(Store):
    """The base of the classes that make up `SqliteStore`."""

    def __init__(self, url: str, must_exist: bool) -> None:
        name = url.removeprefix("sqlite:///")
        if name in (url, "", ":memory:"):
            raise Invalid("a SQLite store needs a file: sqlite:///relative.db or sqlite:////absolute/path.db")
        path = Path(name).absolute()
        if must_exist and not path.exists():
            raise Invalid(f"there is no SQLite store at {path}")
        # With two connections, reads do not queue behind a write that waits for the disk.
        self._reader, self._writer = Connection(path), Writer(path)
        self._opened_at = time.time()

    async def tenants(self) -> list[str]:
        rows = await self._reader.run(lambda db: db.execute("SELECT tenant FROM tenants ORDER BY tenant").fetchall())
        return [tenant for (tenant,) in rows]

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        upsert = """INSERT INTO leases VALUES (:name, :holder, :now + :seconds) ON CONFLICT (name)
            DO UPDATE SET holder = :holder, expires_at = :now + :seconds WHERE holder = :holder OR expires_at <= :now"""
        values = {"name": name, "holder": holder, "seconds": seconds}
        return bool(await self._writer.run(lambda db: db.execute(upsert, values | {"now": time.time()}).rowcount))

    async def ping(self) -> None:
        # Only a real write finds a full disk.
        await self._writer.run(lambda db: db.execute("REPLACE INTO probe VALUES (1, randomblob(?))", (PROBE_BYTES,)))

    async def concerns(self) -> list[str]:
        return []

    async def close(self) -> None:
        self._reader.close()
        self._writer.close()
