"""Claiming, acknowledging and retrying webhook deliveries, on every store."""

import asyncio
from datetime import timedelta

import pytest

from saucepan.store.base import Backlog
from tests.harness.service import new_id
from tests.harness.sessions import event, feed, now, session

pytestmark = pytest.mark.anyio

LONG = 600


async def write(store, tenant, *ids):
    for id in ids:
        assert await store.save(tenant, session(id), None, [event(id)])


async def claim_all(store, tenant, receiver="r", limit=8, lease=LONG):
    claims = []
    while batch := await store.claim_events(tenant, receiver, limit, lease):
        assert len(batch) <= limit
        claims += batch
    return claims


def attempts(claims):
    return sorted((each.event.entry.session, each.attempt) for each in claims)


async def test_each_receiver_gets_each_event_through_one_worker(store, other_worker, tenant):
    await write(store, tenant, *(f"q-{n}" for n in range(40)))
    events = sorted((await feed(store, tenant))[0], key=lambda each: each.id)
    for receiver in ("first", "second"):
        ours, theirs = await asyncio.gather(*(claim_all(each, tenant, receiver) for each in (store, other_worker)))
        assert sorted((each.event for each in ours + theirs), key=lambda each: each.id) == events
        assert {(each.tenant, each.receiver, each.attempt) for each in ours + theirs} == {(tenant, receiver, 1)}
    assert await claim_all(store, new_id(), "first") == []


async def test_a_dead_workers_claim_returns_after_its_lease_unless_it_was_acknowledged(store, other_worker, tenant):
    await write(store, tenant, "delivered", "abandoned")
    delivered, abandoned = await store.claim_events(tenant, "r", 10, 0.05)
    for _ in range(2):
        await store.ack_event(delivered)
    await store.retry_event(delivered, 0)
    await asyncio.sleep(0.07)
    (again,) = await claim_all(other_worker, tenant)
    assert (again.event, again.attempt) == (abandoned.event, 2)


async def test_a_retry_comes_after_its_delay_and_holds_up_no_other_event(store, tenant):
    await write(store, tenant, "soon", "later")
    soon, later = await claim_all(store, tenant)
    await store.retry_event(later, LONG)
    for attempt in (2, 3):
        await store.retry_event(soon, 0.01)
        await write(store, tenant, f"then-{attempt}")
        await asyncio.sleep(0.03)
        assert attempts(await claim_all(store, tenant)) == [("soon", attempt), (f"then-{attempt}", 1)]


async def test_a_new_receiver_starts_with_the_events_since_its_worker_started(store, connect, location, tenant):
    assert await claim_all(store, tenant, "known") == []
    await write(store, tenant, "before")
    await asyncio.sleep(0.5)
    restarted = connect(*location)
    await write(store, tenant, "after")
    assert attempts(await claim_all(restarted, tenant, "new")) == [("after", 1)]
    assert attempts(await claim_all(restarted, tenant, "known")) == [("after", 1), ("before", 1)]


async def test_the_backlog_is_what_is_not_acknowledged(store, tenant):
    assert await store.event_backlog(tenant, "r") == Backlog(0, None)
    started = now() - timedelta(milliseconds=2)
    await write(store, tenant, "a", "b")
    first, second = await claim_all(store, tenant)
    await asyncio.sleep(0.01)
    between = now() - timedelta(milliseconds=2)
    await write(store, tenant, "c")
    backlog = await store.event_backlog(tenant, "r")
    assert backlog.count == 3 and started <= backlog.oldest < between
    await store.ack_event(first)
    await store.ack_event(second)
    backlog = await store.event_backlog(tenant, "r")
    assert backlog.count == 1 and between <= backlog.oldest <= now()
    await store.ack_event(*await claim_all(store, tenant))
    assert await store.event_backlog(tenant, "r") == Backlog(0, None)


async def test_trimmed_events_are_counted_and_leave_the_backlog(store, tenant):
    await write(store, tenant, "due", "leased", "delivered")
    due, _, delivered = await claim_all(store, tenant)
    await store.ack_event(delivered)
    await store.retry_event(due, 0)
    await write(store, tenant, "unclaimed")
    await asyncio.sleep(0.005)
    assert (await store.trim_events(now()))[tenant, "r"] == 3
    await write(store, tenant, "kept")
    assert (await store.event_backlog(tenant, "r")).count == 1
    assert attempts(await claim_all(store, tenant)) == [("kept", 1)]
