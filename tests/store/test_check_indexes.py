"""Finding and repairing damaged indexes, and `saucepan check-indexes`."""

import asyncio
import contextlib
import sqlite3
from datetime import timedelta

import pytest

from saucepan.store import Query
from saucepan.store.base import IndexReport
from saucepan.store.migrations import migrate
from saucepan.store.redis import keys
from tests.harness.processes import saucepan
from tests.harness.sessions import kept_for, listed_ids, now, session, with_open_round, with_round

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.fixture
async def filled(redis, connect):
    redis.client.flushall()
    await migrate(store := connect(redis.url))
    for tenant, id in (("t", "a"), ("t", "b"), ("t:2", "c")):
        await store.save(tenant, with_open_round(session(id)), None)
    return store


async def assert_repairs(store, expected):
    for repair in (False, False, True):
        assert await store.check_indexes(repair=repair) == expected
    assert await store.check_indexes(repair=False) == IndexReport(expected.sessions, 0, 0)


async def test_sound_indexes_show_no_fault_while_sessions_change_and_expire(store, other_worker, tenant):
    async def write():
        for number in range(30):
            await other_worker.save(tenant, first := with_open_round(session(f"q-{number}")), None)
            await other_worker.save(tenant, session(f"brief-{number}", retention=kept_for(0.02)), None)
            stored = await other_worker.load(tenant, first.id)
            await (other_worker.delete(tenant, stored) if number % 2 else other_worker.save(tenant, first, stored))

    await store.ping()
    writing = asyncio.create_task(write())
    for repair in (True, False):
        report = await store.check_indexes(repair=repair)
        assert (report.missing, report.stale) == (0, 0)
    await writing
    assert len(await listed_ids(store, tenant, id_prefix="q")) == 15


async def test_lost_indexes_and_deadlines_are_rebuilt_from_the_sessions(filled, redis, connect):
    redis.client.delete(keys.TENANTS, *redis.client.keys("*}:index"), *redis.client.keys("*}:open"))
    assert await listed_ids(filled, "t") == []
    await assert_repairs(connect(redis.url), IndexReport(3, 3, 0))
    assert await listed_ids(filled, "t") == ["b", "a"]
    due = await connect(redis.url).due_rounds(now() + timedelta(1))
    assert [(tenant, stored.session.id) for tenant, stored in due] == [("t", "a"), ("t", "b"), ("t:2", "c")]


async def test_the_entries_of_an_evicted_session_are_removed(filled, redis):
    redis.client.delete(keys.session("t", "a"))
    await assert_repairs(filled, IndexReport(2, 0, 5))
    assert await filled.count("t", Query()) == 1


async def test_a_session_that_is_indexed_under_an_old_state_is_moved(filled, redis):
    await filled.save("t", first := session("q"), None)
    index, _ = keys.index_and_session("t", "q")
    old = redis.client.dump(index)
    await filled.save("t", with_round(first, "AAA"), await filled.load("t", "q"))
    redis.client.restore(index, 0, old, replace=True)
    assert await listed_ids(filled, "t", action="stop") == []
    assert (await filled.check_indexes(repair=True)).missing == 1
    assert await listed_ids(filled, "t", action="stop") == ["q"]
    assert await filled.check_indexes(repair=False) == IndexReport(4, 0, 0)


async def test_sqlite_columns_that_differ_from_their_record_are_corrected(tmp_path, connect):
    store = connect(f"sqlite:///{tmp_path}/store.db")
    await store.save("t", session("q", "AAA"), None)
    with contextlib.closing(sqlite3.connect(tmp_path / "store.db")) as db, db:
        db.execute("UPDATE sessions SET state = '-'")
    await assert_repairs(store, IndexReport(1, 1, 0))
    assert await listed_ids(store, "t", action="stop") == ["q"]


async def test_the_command_fails_until_it_has_repaired(filled, redis):
    redis.client.delete(keys.index_and_session("t", "a")[0])
    found = saucepan("check-indexes", "--store", redis.url)
    assert found.returncode == 1 and "missing from an index: 1" in found.stdout and "--repair" in found.stdout
    assert saucepan("check-indexes", "--repair", SAUCEPAN_STORE=redis.url).returncode == 0
    assert await listed_ids(filled, "t") == ["b", "a"]


def test_the_command_says_why_it_cannot_open_a_store(tmp_path, redis):
    redis.client.flushall()
    assert "not been migrated" in saucepan("check-indexes", "--store", redis.url).stderr
    absent = saucepan("check-indexes", "--store", f"sqlite:///{tmp_path}/absent.db")
    assert absent.returncode == 2 and "no SQLite store" in absent.stderr and not (tmp_path / "absent.db").exists()
    refused = saucepan("check-indexes", "--store", redis.url.replace("://", "://nobody:mistaken@"))
    assert refused.returncode == 1 and "Check the user and password" in refused.stderr
