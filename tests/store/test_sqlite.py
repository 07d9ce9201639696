"""Opening a SQLite file: one from a later release, and one that is locked or is no database."""

import contextlib
import sqlite3

import pytest

from saucepan import Unavailable
from tests.harness.sessions import session

pytestmark = pytest.mark.anyio


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


async def test_a_newer_file_is_refused(path, connect):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(Unavailable, match="newer Saucepan"):
        await connect(f"sqlite:///{path}").ping()


async def test_a_file_that_is_no_database_is_refused_and_left_alone(path, connect):
    path.write_text("notes " * 100)
    with pytest.raises(Unavailable, match="not a database"):
        await connect(f"sqlite:///{path}").ping()
    assert path.read_text() == "notes " * 100


async def test_a_locked_file_refuses_writes_and_still_reads(path, connect):
    store = connect(f"sqlite:///{path}")
    await store.save("t", session("q"), None)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert await store.load("t", "q")
        with pytest.raises(Unavailable, match="locked"):
            await store.ping()
    await store.ping()


async def test_no_other_connection_can_write_during_a_checkpoint(path, connect, monkeypatch):
    """Before SQLite 3.51.3, a write that restarts the log during another connection's checkpoint can corrupt it."""
    real_connect, rival_errors = sqlite3.connect, []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with contextlib.closing(real_connect(path, 0)) as rival:
                try:
                    rival.execute("BEGIN IMMEDIATE")
                    rival_errors.append(None)
                except sqlite3.OperationalError as error:
                    rival_errors.append(error.sqlite_errorname)

    def traced(*arguments, **options):
        (db := real_connect(*arguments, **options)).set_trace_callback(try_to_write)
        return db

    monkeypatch.setattr(sqlite3, "connect", traced)
    store, sizes = connect(f"sqlite:///{path}"), []
    for number in range(400):
        await store.save("t", session(f"q-{number}"), None)
        sizes.append(path.with_name("store.db-wal").stat().st_size)
    automatic = await store._writer.run(lambda db: db.execute("PRAGMA wal_autocheckpoint").fetchone())
    assert automatic == (0,) and set(rival_errors) == {"SQLITE_BUSY"}
    assert sizes[-1] < 1.5 * sizes[199], "the log is reused"
