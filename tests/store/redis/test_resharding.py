"""Writes to a cluster while its slots move."""

import asyncio
import itertools

import pytest
from redis.crc import key_slot

from saucepan import Unavailable
from saucepan.store import Query
from saucepan.store.base import IndexReport
from saucepan.store.redis import keys, topology
from tests.harness import redis_servers
from tests.harness.sessions import event, feed, listed_ids, session, with_round
from tests.harness.shared import program

pytestmark = pytest.mark.anyio

# Ids that share the shard of "q", and so its index and its feed.
NEIGHBOUR, NEW = itertools.islice((f"n{n}" for n in range(999) if keys.shard_of(f"n{n}") == keys.shard_of("q")), 2)


@pytest.fixture(scope="module")
def cluster(folder):
    program("redis-server")
    with redis_servers.cluster(folder) as (_, nodes):
        yield redis_servers.with_acl(redis_servers.documented_acl(), *nodes, mode="+cluster"), nodes


class MigratingSlot:
    """The slot of the session "q", moved to another node one step at a time."""

    def __init__(self, nodes, tenant):
        self.tenant, self.slot = tenant, key_slot(keys.session(tenant, "q").encode())
        self.source, self.target = sorted(nodes, key=lambda node: -self._tell(node, "COUNTKEYSINSLOT", self.slot))[:2]
        self._nodes = [self.target, self.source, *(set(nodes) - {self.source, self.target})]
        self._tell(self.target, "SETSLOT", self.slot, "IMPORTING", self._tell(self.source, "MYID"))
        self._tell(self.source, "SETSLOT", self.slot, "MIGRATING", self._tell(self.target, "MYID"))

    def move(self, *names):
        self._migrate([keys.key(self.tenant, keys.shard_of("q"), name) for name in names])

    def finish(self):
        self._migrate(self._tell(self.source, "GETKEYSINSLOT", self.slot, 1000))
        for node in self._nodes:
            self._tell(node, "SETSLOT", self.slot, "NODE", self._tell(self.target, "MYID"))

    def _migrate(self, moved):
        if moved:
            self.source.client.migrate("127.0.0.1", self.target.port, moved, 0, 5000)

    def _tell(self, node, *words):
        return node.client.execute_command("CLUSTER", *words)


async def succeeds(write):
    try:
        return bool(await write)
    except Unavailable as error:
        assert "A slot is migrating" in str(error.__cause__)
        return False


@pytest.mark.parametrize(
    "moved", [names for count in range(4) for names in itertools.combinations(("s:q", "index", "feed"), count)]
)
async def test_a_write_to_a_migrating_slot_is_whole_or_nothing(cluster, connect, tenant, moved, monkeypatch):
    monkeypatch.setattr(topology, "REDIRECT_SECONDS", 0.3)
    store, first = connect(cluster[0]), session("q")
    await store.save(tenant, first, None, [event("q", 1)])
    await store.save(tenant, session(NEIGHBOUR), None)
    slot = MigratingSlot(cluster[1], tenant)
    slot.move(*moved)

    stored, neighbour = await store.load_many(tenant, ["q", NEIGHBOUR])
    updated, created, deleted = await asyncio.gather(
        succeeds(store.save(tenant, with_round(first, "AAA"), stored, [event("q", 2)])),
        succeeds(store.save(tenant, session(NEW), None, [event(NEW)])),
        succeeds(store.delete(tenant, neighbour, [event(NEIGHBOUR)])),
    )
    assert updated == (len(moved) in (0, 3)), "a write is possible whenever its keys are on one node"
    slot.finish()

    assert len((await store.load(tenant, "q")).session.rounds) == 1 + updated
    assert await listed_ids(store, tenant, action="stop") == ["q"] * updated
    present = [NEW] * created + [NEIGHBOUR] * (not deleted) + ["q"]
    assert await listed_ids(store, tenant) == present
    assert [each.session.id for each in await store.load_many(tenant, [NEW, NEIGHBOUR, "q"]) if each] == present
    assert len((await feed(store, tenant))[0]) == 1 + updated + created + deleted


async def test_a_write_waits_for_a_migration_that_ends_soon(cluster, connect, tenant):
    store = connect(cluster[0])
    await store.save(tenant, session("q"), None)
    stored, slot = await store.load(tenant, "q"), MigratingSlot(cluster[1], tenant)
    slot.move("s:q")
    writing = asyncio.create_task(store.save(tenant, with_round(stored.session, "AAA"), stored))
    await asyncio.sleep(0.05)
    assert not writing.done()
    await store.ping()
    slot.finish()
    assert await writing
    assert await listed_ids(store, tenant, action="stop") == ["q"]


async def test_no_session_is_lost_from_the_lists_in_a_live_resharding(cluster, connect):
    program("redis-cli")
    url, nodes = cluster
    store = connect(url)
    # redis-cli moves a node's lowest slots first, and this tenant has shards among them.
    tenant = max(
        (f"t{n}" for n in range(99)), key=lambda name: sum(key_slot(k.encode()) < 300 for k in keys.feeds(name))
    )
    resharding = asyncio.ensure_future(asyncio.to_thread(redis_servers.reshard, nodes[0], nodes[1], 300))
    saved = []
    while not resharding.done():
        ids = [f"q-{len(saved)}-{n}" for n in range(4)]
        written = await asyncio.gather(*(succeeds(store.save(tenant, session(id), None, [event(id)])) for id in ids))
        saved += itertools.compress(ids, written)
        await asyncio.sleep(0.005)
    await resharding
    assert nodes[1].client.keys(f"saucepan:{{{tenant}:*") and await store.count(tenant, Query()) == len(saved)
    assert sorted(await listed_ids(store, tenant)) == sorted(saved)
    assert sorted(each.entry.session for each in (await feed(store, tenant))[0]) == sorted(saved)
    report = await store.check_indexes(repair=False)
    assert report == IndexReport(report.sessions, 0, 0) and report.sessions >= len(saved)
