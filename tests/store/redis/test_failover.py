"""A managed Redis fails over behind one address, and leaves the open connections on the old primary."""

import asyncio
import contextlib
import signal

import pytest

from saucepan import Unavailable
from saucepan.store.base import Notice
from tests.harness import redis_servers
from tests.harness.sessions import listed_ids, session, with_round
from tests.harness.shared import program

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.fixture
def managed(tmp_path):
    program("redis-server")
    with redis_servers.behind_one_address(tmp_path) as running:
        yield running


@pytest.mark.parametrize("wait_replicas", [None, 0, 1])
async def test_the_first_write_after_a_failover_reaches_the_new_primary(managed, connect, tenant, wait_replicas):
    store = connect(managed.url, wait_replicas)
    await store.save(tenant, session("q"), None)
    stored = await store.load(tenant, "q")
    managed.fail_over()
    assert await store.save(tenant, with_round(stored.session, "AAA"), stored)
    assert await listed_ids(store, tenant, action="stop") == ["q"]


async def test_a_worker_that_only_reads_is_moved_by_its_readiness_check(managed, connect, tenant):
    reader = connect(managed.url)
    await reader.ping()
    managed.fail_over()
    await reader.ping()
    managed.replica.client.execute_command("REPLICAOF", "NO", "ONE")  # Its data now falls behind.
    await connect(managed.url).save(tenant, session("q"), None)
    assert await reader.load(tenant, "q")


async def test_notices_continue_after_a_failover(managed, connect, tenant):
    store = connect(managed.url)
    await store.ping()
    async with contextlib.aclosing(store.changes()) as changes, asyncio.timeout(20):
        await anext(changes)
        managed.fail_over()
        await store.save(tenant, session("first"), None)
        for _ in range(2):  # The subscription ends, and is then in place again.
            while await anext(changes):
                pass
        assert managed.primary.client.pubsub_numsub("saucepan:changes")[0][1] == 1
        await store.save(tenant, session("second"), None)
        assert await anext(changes) == Notice(tenant, "second", False)


async def test_an_address_that_stays_on_a_replica_is_not_ready_and_says_why(managed, connect):
    with pytest.raises(Unavailable) as refusal:
        await connect(managed.replica.url).ping()
    assert "This server is a replica" in str(refusal.value.__cause__)


async def test_a_write_that_arrives_late_after_a_partition_overwrites_nothing(managed, connect, tenant):
    cut_off, direct = connect(managed.url), connect(managed.primary.url)
    await cut_off.save(tenant, session("q"), None)
    stored = await cut_off.load(tenant, "q")
    managed.proxy.partitioned = True
    with pytest.raises(Unavailable):
        await cut_off.save(tenant, with_round(stored.session, "BBB"), stored)
    assert await direct.save(tenant, newer := with_round(stored.session, "AAA"), stored)
    managed.proxy.partitioned = False
    await asyncio.sleep(0.1)
    assert (await cut_off.load(tenant, "q")).session == newer


async def test_by_default_a_write_waits_for_a_live_replica_but_is_not_refused(managed, connect, tenant):
    store, replica = connect(managed.url, None), managed.replica.popen
    await store.save(tenant, session("first"), None)
    replica.send_signal(signal.SIGSTOP)
    try:
        writing = asyncio.create_task(store.save(tenant, session("second"), None))
        async with asyncio.timeout(20):
            while not managed.primary.client.info("clients")["blocked_clients"]:
                assert not writing.done(), "it was acknowledged at once, although the replica lacks it"
                await asyncio.sleep(0.005)
        assert await writing
    finally:
        replica.send_signal(signal.SIGCONT)


async def test_by_default_a_redis_with_no_replica_is_not_waited_for(redis, connect, tenant):
    assert await connect(redis.url, None).save(tenant, session("q"), None)
    assert "cmdstat_wait" not in redis.client.info("commandstats")
