import asyncio

import pytest

from saucepan.store import leases

pytestmark = pytest.mark.anyio


async def test_a_lease_has_one_holder_until_it_is_released_or_expires(store, other_worker, tenant):
    assert await store.lease(tenant, "first", 60) and await store.lease(tenant, "first", 60)
    assert not await other_worker.lease(tenant, "second", 60) and not await other_worker.lease(tenant, "second", 0)
    assert await store.lease(tenant, "first", 0)
    assert await other_worker.lease(tenant, "second", 0.05)
    await asyncio.sleep(0.1)
    assert await store.lease(tenant, "first", 60)


async def test_work_is_cancelled_when_its_lease_is_lost(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.01)
    monkeypatch.setattr(leases, "RENEW_SECONDS", 1)
    store, started = connect(f"sqlite:///{tmp_path}/store.db"), asyncio.Event()

    async def work():
        started.set()
        await asyncio.sleep(600)

    running = asyncio.create_task(leases.run_under_lease(store, "job", work))
    await started.wait()
    await asyncio.sleep(0.02)
    assert await store.lease("job", "rival", 60)
    await asyncio.wait_for(running, 20)
    assert not await store.lease("job", "third", 60)
