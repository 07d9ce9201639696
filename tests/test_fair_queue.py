import asyncio
import threading

import pytest

from saucepan.fair_queue import FairQueue, QueueTimeout, current_tenant

pytestmark = pytest.mark.anyio


class Bodies:
    """Bodies named by their tenant and a number, each of which keeps its turn until it is ended."""

    def __init__(self, places):
        self.queue, self.started, self.tasks = FairQueue(places, spare=1), [], {}

    async def arrive(self, *names):
        for name in names:
            self.tasks[name] = asyncio.create_task(self._hold(name))
        await asyncio.sleep(0.01)

    async def end(self, *names):
        for name in names:
            self.tasks[name].cancel()
            await asyncio.sleep(0.01)

    async def _hold(self, name):
        current_tenant.set(name[0])
        async with self.queue.turn():
            self.started.append(name)
            await asyncio.Event().wait()


async def test_a_tenant_with_no_place_takes_the_spare_one_and_then_goes_first():
    await (bodies := Bodies(2)).arrive("a1", "a2", "a3", "b1", "b2", "c1")
    assert bodies.started == ["a1", "a2", "b1"]
    await bodies.end("a1")
    assert bodies.started[3:] == ["c1"]


async def test_tenants_with_queues_take_turns():
    await (bodies := Bodies(1)).arrive("a1", "b1", "a2", "a3", "b2", "c1", "c2")
    await bodies.end("a1", "b1", "a2", "b2")
    assert bodies.started == ["a1", "b1", "a2", "b2", "c1", "a3"]


async def test_a_body_that_leaves_the_queue_uses_no_place():
    await (bodies := Bodies(1)).arrive("a1", "a2", "a3", "a4")
    await bodies.end("a2", "a1")
    assert bodies.started == ["a1", "a3"]


def test_a_thread_waits_for_its_turn_and_one_that_gives_up_takes_nothing():
    queue = FairQueue(1)
    held = queue.request("other")
    with pytest.raises(QueueTimeout), queue.thread_turn(0.01):
        pass
    threading.Timer(0.01, queue.release, [held]).start()
    with queue.thread_turn(30):
        assert queue.held.total() == 1 and queue.next_ticket() is None
