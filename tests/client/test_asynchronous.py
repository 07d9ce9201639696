import asyncio
import threading

import httpx
import pytest

from saucepan import (
    AsyncClient,
)
from tests.harness import bodies
from tests.harness.clients import ROUNDS, numbers, unbroken
from tests.harness.service import new_id, votes

pytestmark = pytest.mark.anyio


class Holding(httpx.AsyncHTTPTransport):
    """Holds the next POST to a path that has `hold` in it for ever, before or after it has reached the service."""

    def __init__(self, arrives=True):
        super().__init__()
        self.arrives, self.hold, self.held, self.down = arrives, None, asyncio.Event(), False

    async def handle_async_request(self, request):
        if self.down:
            return httpx.Response(503, headers={"Retry-After": "0"})
        if not (self.hold and request.method == "POST" and self.hold in request.url.path):
            return await super().handle_async_request(request)
        self.hold = None
        if self.arrives:
            await (await super().handle_async_request(request)).aclose()
        self.held.set()
        await asyncio.Future()

    async def cancel_once_held(self, call, path):
        self.hold, task = path, asyncio.create_task(call)
        await asyncio.wait_for(self.held.wait(), 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("repeats", [True, False])
async def test_after_a_cancelled_round_the_caller_may_repeat_it_or_go_on(plain, arrives, repeats):
    async with AsyncClient(plain.url, transport=(link := Holding(arrives)), timeout=30) as client:
        session = client.session()
        await session.add_round(ROUNDS[0])
        await link.cancel_once_held(session.add_round(ROUNDS[1]), session.id)
        for agents in ROUNDS[1 if repeats else 2 :]:
            await session.add_round(agents)
        assert [*map(numbers, (await session.get()).rounds)] == unbroken()


async def test_a_cancelled_round_that_the_service_refuses_does_not_block_the_session(plain):
    async with AsyncClient(plain.url, transport=(link := Holding()), timeout=30) as client:
        session = client.session(team_size=3)
        await link.cancel_once_held(session.add_round(votes(*"AAAA")), session.id)
        assert numbers(await session.add_round(ROUNDS[0])) == unbroken()[0]


async def test_a_cancellation_while_the_backlog_is_sent_loses_and_repeats_nothing(plain):
    async with AsyncClient(plain.url, transport=(link := Holding(arrives=False)), timeout=2) as client:
        link.down = True
        await client.session(waiting := new_id()).add_round(ROUNDS[0])
        link.down, session = False, client.session()
        await link.cancel_once_held(session.add_round(ROUNDS[0]), waiting)
        assert (await session.add_round(ROUNDS[0])).round == 1
    assert plain.http.get(f"/v1/sessions/{waiting}").is_success


@pytest.mark.parametrize("reduce", [True, False])
async def test_responses_are_read_and_encoded_off_the_event_loop(plain, reduce):
    class Spy:
        """A response that records the threads on which it is looked into."""

        def __getattribute__(self, name):
            threads.add(threading.current_thread())
            return response if name == "__dict__" else object.__getattribute__(self, name)

    threads, (response,) = set(), bodies.responses(20, agents=1)
    async with AsyncClient(plain.url, reduce=reduce, timeout=30) as client:
        assert (await client.session().add_round([Spy(), Spy()])).answer == "42"
        assert (await client.session().add_agent("a", Spy(), expected=1)).answer == "42"
        await client.post_round(new_id(), {"round": 1, "agents": [{"response": Spy()}]})
    assert threads and threading.current_thread() not in threads
