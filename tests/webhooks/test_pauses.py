"""A receiver that takes nothing for now, one that has nothing to get, and events that grow old meanwhile."""

import asyncio
import json
import time
from datetime import timedelta
from email.utils import formatdate
from unittest.mock import Mock

import httpx
import pytest

from saucepan.server import background
from saucepan.service.changes import Changes
from saucepan.service.feed import Feed
from saucepan.service.waits import Waits
from saucepan.store import open_store
from saucepan.webhooks import delivery, pauses
from saucepan.webhooks.delivery import Sender, remove_old_events
from saucepan.webhooks.receivers import parse_receivers
from tests.harness.receiver import Receiver
from tests.harness.service import new_id
from tests.harness.sessions import event, session

pytestmark = pytest.mark.anyio


class Workers:
    """Two workers that deliver one tenant's events to one receiver."""

    def __init__(self, store, receiver):
        self.store, self.receiver, self.tenant, self.observer = store, receiver, new_id(), Mock()
        (entry,) = parse_receivers(json.dumps([receiver.entry("/hook", self.tenant)]), [self.tenant])
        self.waits = Waits(store)
        feed = Feed(Changes(store, self.observer), self.waits)
        self.senders = [Sender(entry, store, feed, self.waits, self.observer, "") for _ in range(2)]

    def running(self):
        (ready := asyncio.Event()).set()
        jobs = [job for each in self.senders for job in (each.deliver_due, each.measure_backlog)]
        return background.running(self.waits.listen(), *(background.repeat(ready, "work", job, 0.01) for job in jobs))

    async def write(self, count=1):
        for id in (new_id() for _ in range(count)):
            await self.store.save(self.tenant, session(id), None, [event(id)])
            await asyncio.sleep(0.03)

    def delivered(self):
        return {call.headers["webhook-id"] for call in self.receiver.calls if call.status == 204}


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.fixture
async def workers(store_url, monkeypatch):
    monkeypatch.setattr(delivery, "POLL_SECONDS", 0.05)
    with Receiver() as receiver:
        yield (made := Workers(open_store(store_url), receiver))
        await asyncio.gather(made.store.close(), *(each.close() for each in made.senders))


@pytest.mark.parametrize("reply", [(410, {}), (429, {"Retry-After": "120"})], ids=["410", "429"])
async def test_no_worker_calls_a_paused_receiver_for_new_events(workers, reply, monkeypatch):
    monkeypatch.setattr(pauses, "FIRST_DELAY_SECONDS", 0.01 if reply[1] else 60)
    workers.receiver.reply = lambda path: reply
    await workers.write()
    await workers.senders[0].deliver_due()
    async with workers.running():
        await workers.write(8)
    assert len(workers.receiver.calls) == 1


async def test_a_receiver_that_comes_back_gets_every_event(workers, monkeypatch):
    monkeypatch.setattr(pauses, "FIRST_DELAY_SECONDS", 0.1)
    workers.receiver.reply = lambda path: (410, {})
    async with workers.running():
        await workers.write(5)
        await until(lambda: workers.receiver.calls)
        workers.receiver.reply = lambda path: (204, {})
        await until(lambda: len(workers.delivered()) == 5)


async def test_one_event_that_the_receiver_fails_on_holds_up_no_other(workers, monkeypatch):
    monkeypatch.setattr(pauses, "FIRST_DELAY_SECONDS", 600)
    workers.receiver.reply = lambda path: (204 if workers.receiver.calls else 500, {})
    await workers.write()
    await workers.senders[0].deliver_due()
    async with workers.running():
        await workers.write(3)
        await until(lambda: len(workers.delivered()) == 3)


async def test_an_idle_receiver_is_not_polled_and_still_gets_the_next_event(workers):
    workers.store.claim_events = claims = Mock(wraps=workers.store.claim_events)
    workers.store.event_backlog = backlogs = Mock(wraps=workers.store.event_backlog)

    async def is_quiet():
        before = claims.call_count + backlogs.call_count
        await asyncio.sleep(0.3)
        return before == claims.call_count + backlogs.call_count > 0

    async with workers.running(), asyncio.timeout(20):
        while not await is_quiet():
            pass
        await workers.write()
        await until(workers.delivered)


@pytest.mark.parametrize(("status", "abandoned"), [(204, []), (410, [3])])
async def test_old_events_are_offered_before_they_are_removed_and_a_loss_is_reported(
    workers, status, abandoned, monkeypatch, caplog
):
    monkeypatch.setattr(delivery, "EVENT_DAYS", timedelta(milliseconds=1) / timedelta(1))
    workers.receiver.reply = lambda path: (status, {})
    await workers.write(3)
    async with workers.running():
        await remove_old_events(workers.store, workers.senders)
    counted = [call.args[3] for call in workers.observer.webhook_attempt.call_args_list if "abandoned" in call.args]
    assert counted[:1] == abandoned and ("never got 3 events" in caplog.text) == bool(abandoned)
    assert abandoned or len(workers.delivered()) == 3


def test_the_delay_doubles_up_to_an_hour():
    assert 2 < pauses.backoff(1) < 4 < pauses.backoff(2) < 8 and pauses.backoff(10_000) == 3600


def test_retry_after_is_seconds_or_a_date():
    def asked(header):
        return pauses.Failure.of_response(httpx.Response(500, headers={"Retry-After": header})).retry_after

    assert [asked(each) for each in ("120", "9" * 400, "soon", "-5", "Sun Nov  6 08:49:37 1994")] == [
        120,
        3600,
        0,
        0,
        0,
    ]
    assert asked(formatdate(time.time() + 120, usegmt=True)) == pytest.approx(120, abs=5)
