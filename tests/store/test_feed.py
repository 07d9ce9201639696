"""The event feed and the notices of writes, on every store."""

import asyncio
import contextlib
import re

import pytest

from saucepan.errors import Gone, Invalid
from saucepan.store.base import Notice, StateWrite
from tests.harness.service import new_id
from tests.harness.sessions import event, feed, now, session

pytestmark = pytest.mark.anyio


async def write(store, tenant, id, *rounds):
    """Save a session with one event for each of those round numbers."""
    assert await store.save(tenant, session(id), await store.load(tenant, id), [event(id, each) for each in rounds])


def named(events):
    return [(each.entry.session, each.entry.round) for each in events]


async def trim_all(store):
    await asyncio.sleep(0.005)
    await store.trim_events(now())
    await asyncio.sleep(0.005)


async def test_an_event_is_written_only_with_its_change_and_only_for_its_tenant(store, tenant):
    saved, deleted = event("q", 1), event("q", 4)
    assert await store.save(tenant, session("q"), None, [saved])
    stale = await store.load(tenant, "q")
    assert not await store.save(tenant, session("q"), None, [event("q", 2)])
    assert await store.save(tenant, session("q"), stale)
    assert not await store.delete(tenant, stale, [event("q", 3)])
    assert await store.delete(tenant, await store.load(tenant, "q"), [deleted])
    assert [each.entry for each in (await feed(store, tenant))[0]] == [saved, deleted]
    assert (await feed(store, new_id()))[0] == []


async def test_a_reader_beside_writers_gets_each_event_once_and_each_session_in_order(store, other_worker, tenant):
    async def debate(id):
        for rounds in ((1, 2), (3,), (4,)):
            await write(other_worker, tenant, id, *rounds)

    writing = asyncio.gather(*(debate(f"q-{n}") for n in range(30)))
    seen, cursor, finished = [], None, False
    while not finished:
        finished = writing.done()
        events, cursor = await feed(store, tenant, cursor, limit=7)
        seen += events
    await writing
    assert sorted(named(seen), key=lambda each: each[0]) == sorted(
        (f"q-{n}", r) for n in range(30) for r in range(1, 5)
    )
    assert {each.id for each in seen} == {each.id for each in (await feed(other_worker, tenant))[0]}
    assert len({each.id for each in seen}) == 120
    assert re.fullmatch(r"[\w-]{1,999}", cursor)


async def test_events_of_different_sessions_come_oldest_first(store, tenant):
    for number in range(40):
        await write(store, tenant, f"q-{number}", 1)
    assert named((await feed(store, tenant, limit=3))[0]) == [(f"q-{number}", 1) for number in range(40)]


async def test_a_cursor_is_gone_only_if_events_after_it_were_trimmed(store, tenant):
    await write(store, tenant, "read", 1)
    _, behind = await feed(store, tenant)
    await write(store, tenant, "missed", 1)
    _, caught_up = await feed(store, tenant)
    await trim_all(store)
    await write(store, tenant, "kept", 1)
    with pytest.raises(Gone):
        await store.events(tenant, behind, 10)
    for cursor in (caught_up, None):
        events, following = await feed(store, tenant, cursor, limit=1)
        assert named(events) == [("kept", 1)]
        assert (await store.events(tenant, following, 10)).events == []


async def test_a_damaged_cursor_or_another_tenants_is_refused(store, tenant):
    own, foreign = (await feed(store, tenant))[1], (await feed(store, new_id()))[1]
    for cursor in (foreign, own[:-2], own + "A", "", "é", "0"):
        with pytest.raises(Invalid, match="cursor"):
            await store.events(tenant, cursor, 10)


async def test_a_worker_is_told_of_another_workers_writes(store, other_worker, tenant):
    async with contextlib.aclosing(store.changes()) as changes, asyncio.timeout(10):

        async def next_notice():
            while not (notice := await anext(changes)) or notice.tenant != tenant:
                pass
            return notice

        assert await anext(changes) is None
        await write(other_worker, tenant, "q")
        assert await next_notice() == Notice(tenant, "q", False)
        await other_worker.delete(tenant, await store.load(tenant, "q"), [event("q")])
        assert await next_notice() == Notice(tenant, "q", True)
        await other_worker.put_state(tenant, "s", StateWrite(b"1", [event(None)]), None)
        assert await next_notice() == Notice(tenant, None, True)
