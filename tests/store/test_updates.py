import asyncio

import pytest

from saucepan.store.base import StateWrite
from saucepan.store.updates import StateKey
from tests.harness.sessions import event

pytestmark = pytest.mark.anyio


async def test_updates_that_race_are_each_applied_once(store, other_worker, tenant):
    async def increment(count):
        return StateWrite(count + 1, [event("q", count + 1)])

    keys = [StateKey(each, tenant, "count", int, 0) for each in (store, other_worker)] * 5
    assert sorted(await asyncio.gather(*(key.update(increment) for key in keys))) == list(range(1, 11))
    assert await keys[0].get() == 10 == len((await store.events(tenant, None, 100)).events)


async def test_an_equal_value_is_not_written(store, tenant):
    async def keep(names):
        return names

    assert await StateKey(store, tenant, "names", list[str], []).update(keep) == []
    assert await store.get_state(tenant, "names") is None
