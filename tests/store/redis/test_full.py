"""What still works when Redis has reached its maxmemory."""

import asyncio

import pytest

from saucepan import Unavailable
from saucepan.store import Query
from saucepan.store.base import StateWrite
from tests.harness.sessions import event, feed, listed_ids, now, put_profile, session, with_open_round, with_round

pytestmark = pytest.mark.anyio


@pytest.fixture
def fill(redis):
    yield lambda: redis.client.config_set("maxmemory", 1)
    redis.client.config_set("maxmemory", 0)


async def test_each_write_is_refused_whole(redis, connect, tenant, fill):
    store = connect(redis.url)
    await store.save(tenant, first := session("q"), None)
    stored, before = await store.load(tenant, "q"), {key: redis.client.dump(key) for key in redis.client.scan_iter()}
    fill()
    for write in (
        store.ping(),
        store.save(tenant, session("new"), None),
        store.save(tenant, with_round(first, "AAA"), stored, [event("q")]),
        store.save(tenant, with_open_round(first), stored),
        put_profile(store, tenant, "p"),
        store.put_state(tenant, "s", StateWrite(b"1", [event(None)]), None),
    ):
        with pytest.raises(Unavailable, match="Redis is full"):
            await write
    assert {key: redis.client.dump(key) for key in redis.client.scan_iter()} == before


async def test_a_worker_that_starts_then_can_read_deliver_delete_and_trim(redis, connect, tenant, fill):
    earlier = connect(redis.url)
    await put_profile(earlier, tenant, "p")
    await earlier.claim_events(tenant, "r", 10, 60)
    await earlier.save(tenant, session("q"), None, [event("q")])
    fill()
    redis.client.script_flush()

    store = connect(redis.url)
    assert await listed_ids(store, tenant) == await listed_ids(store, tenant, id_prefix="q") == ["q"]
    assert await store.count(tenant, Query()) == len(await store.profiles(tenant)) == 1
    await store.ack_event(*await store.claim_events(tenant, "r", 10, 60))
    assert await store.delete(tenant, await store.load(tenant, "q"), [event("q", 2)])
    assert [each.entry.round for each in (await feed(store, tenant))[0]] == [1, 2]
    await asyncio.sleep(0.005)
    await store.trim_events(now())
    assert (await feed(store, tenant))[0] == await listed_ids(store, tenant) == []
