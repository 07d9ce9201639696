"""Saving, loading and deleting sessions, and the deadlines of their open rounds, on every store."""

import asyncio
from datetime import timedelta

import pytest

from tests.harness.service import new_id
from tests.harness.sessions import (
    empty_session,
    kept_for,
    listed_ids,
    now,
    session,
    with_open_round,
    with_outcome,
    with_round,
)

pytestmark = pytest.mark.anyio


async def due_ids(store, tenant, seconds, limit=100):
    due = await store.due_rounds(now() + timedelta(seconds=seconds), limit)
    return [stored.session.id for owner, stored in due if owner == tenant]


async def test_a_session_comes_back_whole_and_only_to_its_tenant(store, tenant):
    saved = session("q", metadata={"big": 2**80, "text": "\x00{é}", "nested": [{"a": None}]})
    assert await store.save(tenant, saved, None)
    assert (await store.load(tenant, "q")).session == saved
    assert await store.load(new_id(), "q") is None and await listed_ids(store, new_id()) == []


async def test_load_many_keeps_the_order_and_the_gaps(store, tenant):
    for id in "abc":
        await store.save(tenant, session(id), None)
    loaded = await store.load_many(tenant, ["c", "unknown", "a", "c"])
    assert [each and each.session.id for each in loaded] == ["c", None, "a", "c"]
    assert await store.load_many(tenant, []) == []


async def test_of_concurrent_writes_from_one_state_one_wins(store, other_worker, tenant):
    first, workers = session("q"), [store, other_worker] * 10
    assert sum(map(bool, await asyncio.gather(*(each.save(tenant, first, None) for each in workers)))) == 1
    stored, second = await store.load(tenant, "q"), with_round(first, "AAA")
    assert await store.confirm(tenant, stored)
    assert sum(map(bool, await asyncio.gather(*(each.save(tenant, second, stored) for each in workers)))) == 1
    assert not await store.delete(tenant, stored)


async def test_a_write_from_before_a_delete_does_not_land_on_a_new_session(store, tenant):
    await store.save(tenant, session("q"), None)
    old = await store.load(tenant, "q")
    assert await store.delete(tenant, old)
    assert await listed_ids(store, tenant) == []
    await store.save(tenant, old.session, None)
    assert not await store.save(tenant, with_round(old.session, "AAA"), old)


async def test_a_session_expires_and_its_id_is_free_again(store, tenant):
    await store.save(tenant, session("kept"), None)
    await store.save(tenant, with_outcome(session("labelled", retention=kept_for(0.2))), None)
    await store.save(tenant, brief := session("brief", retention=kept_for(0.2)), None)
    await asyncio.sleep((brief.expires_at - now()).total_seconds() + 0.02)
    assert await store.load(tenant, "brief") is None
    assert await listed_ids(store, tenant, limit=2) == ["labelled", "kept"]
    assert await store.save(tenant, session("brief"), None)
    assert await listed_ids(store, tenant) == ["brief", "labelled", "kept"]


async def test_open_rounds_are_due_to_any_worker_earliest_first(store, other_worker, tenant):
    for id, seconds in (("late", 500), ("soon", 100), ("later", 900)):
        await store.save(tenant, with_open_round(empty_session(id, round_seconds=seconds)), None)
    await store.save(tenant, session("whole"), None)
    assert await due_ids(other_worker, tenant, 0) == []
    assert await due_ids(other_worker, tenant, 600) == ["soon", "late"]
    assert await due_ids(other_worker, tenant, 600, limit=1) == ["soon"]
    assert (await store.count_open_rounds(tenant), await store.count_open_rounds(new_id())) == (3, 0)


async def test_a_round_that_is_closed_or_deleted_is_no_longer_open(store, tenant):
    for id in ("closed", "deleted", "open"):
        await store.save(tenant, with_open_round(empty_session(id)), None)
    assert await store.save(tenant, session("closed"), await store.load(tenant, "closed"))
    assert await store.delete(tenant, await store.load(tenant, "deleted"))
    assert await due_ids(store, tenant, 1000) == ["open"]
    assert await store.count_open_rounds(tenant) == 1


async def test_agents_that_race_to_open_a_round_leave_one_deadline(store, other_worker, tenant):
    same = with_open_round(empty_session("q"))
    rivals = [same, same, *(with_open_round(empty_session("q")) for _ in range(4))]
    workers = [store, other_worker] * 3
    assert (
        sum(map(bool, await asyncio.gather(*(w.save(tenant, r, None) for w, r in zip(workers, rivals, strict=True)))))
        == 1
    )
    assert await due_ids(store, tenant, 1000) == ["q"]
    assert await store.count_open_rounds(tenant) == 1


async def test_a_tenant_is_known_once_it_has_written(store, other_worker, tenant):
    assert tenant not in await other_worker.tenants()
    await store.save(tenant, session("q"), None)
    assert tenant in await other_worker.tenants()


async def test_a_sound_store_has_no_concerns(store):
    await store.ping()
    assert await store.concerns() == []
