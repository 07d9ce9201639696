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
