"""The connections to the file. Each has its own thread, so that the event loop never waits for the disk."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from saucepan.errors import Invalid, Unavailable
from saucepan.store.base import TIMEOUT_SECONDS
from saucepan.store.sqlite.schema import update_schema

T = TypeVar("T")


class Connection:
    """Runs functions one at a time, each in a transaction that the statement `begin` starts."""

    def __init__(self, path: Path, begin: str) -> None:
        self._path = path
        self._begin = begin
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
                update_schema(db)
                _use_write_ahead_log(db)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def _transact(self, db: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
        db.execute(self._begin)
        with db:
            return work(db)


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


class Database:
    """The base of the classes that make up `SqliteStore`."""

    def __init__(self, url: str, must_exist: bool = False) -> None:
        name = url.removeprefix("sqlite:///")
        if name in (url, "", ":memory:"):
            raise Invalid("a SQLite store needs a file: sqlite:///relative.db or sqlite:////absolute/path.db")
        path = Path(name).absolute()
        if must_exist and not path.exists():
            raise Invalid(f"there is no SQLite store at {path}")
        # With two connections, reads do not queue behind a write that waits for the disk.
        self._reader, self._writer = Connection(path, "BEGIN DEFERRED"), Connection(path, "BEGIN IMMEDIATE")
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
        await self._writer.run(lambda db: db.execute("DELETE FROM sessions WHERE false"))

    async def concerns(self) -> list[str]:
        await self.ping()
        return []

    async def close(self) -> None:
        self._reader.close()
        self._writer.close()
