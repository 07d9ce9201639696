"""Profiles and state records, on every store."""

import asyncio

import pytest

from saucepan import Invalid, Profile
from saucepan.core.feed import FeedEntry
from saucepan.store.base import NewProfile, StateWrite
from tests.harness.service import new_id
from tests.harness.sessions import feed, now, put_profile

pytestmark = pytest.mark.anyio


async def test_profiles_keep_every_version_up_to_a_hundred_names(store, tenant):
    added = await asyncio.gather(*(put_profile(store, tenant, "p", max_rounds=5) for _ in range(5)))
    assert sum(added) == 1
    assert await put_profile(store, tenant, "p", 2, min_support=None)
    assert await store.profile(tenant, "p", None) == Profile(min_support=None, name="p", version=2)
    assert (await store.profile(tenant, "p", 1)).max_rounds == 5
    assert await store.profile(tenant, "p", 3) is await store.profile(new_id(), "p", None) is None
    for number in range(99):
        await put_profile(store, tenant, f"n{number:02}")
    with pytest.raises(Invalid, match="100 profiles"):
        await store.put_state(tenant, "s", StateWrite(b"1", profile=NewProfile("one-more", 1, Profile())), None)
    assert await store.get_state(tenant, "s") is None
    assert [(each.name, each.version) for each in await store.profiles(tenant)][-2:] == [("n98", 1), ("p", 2)]


async def test_of_concurrent_writes_to_a_state_record_one_wins(store, other_worker, tenant):
    values = [bytes([0, 255, number]) for number in range(10)]
    for previous in (None, values[0]):
        workers = zip([store, other_worker] * 5, values, strict=True)
        won = await asyncio.gather(
            *(each.put_state(tenant, "s", StateWrite(value + b"!"), previous) for each, value in workers)
        )
        assert sum(won) == 1
        winner = values[won.index(True)] + b"!"
        assert await store.get_state(tenant, "s") == winner
        assert await store.put_state(tenant, "s", StateWrite(values[0]), winner)
    assert await store.get_state(new_id(), "s") is await store.get_state(tenant, "other") is None


async def test_a_state_record_its_event_and_its_profile_are_written_together_or_not_at_all(store, tenant):
    await put_profile(store, tenant, "p")
    changed = FeedEntry("promise.changed", now(), None, "p", data={"state": "holding", "error": [0.01, 0.1]})

    async def put(previous, version):
        profile = NewProfile("p", version, Profile(max_rounds=9))
        return await store.put_state(tenant, "s", StateWrite(b"new", [changed], profile), previous)

    async def stored():
        events = [each.entry for each in (await feed(store, tenant))[0]]
        return await store.get_state(tenant, "s"), (await store.profile(tenant, "p", None)).version, events

    assert [await put(b"stale", 2), await put(None, 1), await put(None, 3)] == [False] * 3
    assert await stored() == (None, 1, [])
    assert await put(None, 2)
    assert await stored() == (b"new", 2, [changed])
    assert (await store.profile(tenant, "p", 2)).max_rounds == 9
