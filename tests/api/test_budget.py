import asyncio
import contextlib
import gzip
import json
import select

import httpx
import pytest

from saucepan.api.budget import BodyBudget, Reservation
from saucepan.errors import Unavailable
from tests.harness.service import Service, new_id, votes
from tests.harness.uploads import begin_upload, status

MIB = 2**20
LARGE = json.dumps({"round": 1, "agents": votes(*"AAA")}).encode() + b" " * MIB


@pytest.fixture(scope="module")
def shared(folder):
    with Service(folder, SAUCEPAN_API_KEYS="noisy:write:k-noisy,quiet:write:k-quiet") as service:
        yield service


@pytest.mark.parametrize(
    ("content", "encoding"),
    [(LARGE, "identity"), ([LARGE], "identity"), (gzip.compress(LARGE), "gzip")],
    ids=["sized", "chunked", "gzip"],
)
def test_a_tenant_that_declares_large_bodies_and_sends_nothing_blocks_no_other(shared, content, encoding):
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(begin_upload(shared, 64 * MIB, key="k-noisy")) for _ in range(6)]
        httpx.get(f"{shared.url}/healthz")  # A new connection is accepted only after those.
        posted = shared.post_bytes(new_id(), content, Content_Encoding=encoding, Authorization="Bearer k-quiet")
        assert posted.status_code == 200
        assert [status(each) for each in select.select(stalled, [], [], 5)[0]] == [503]


@pytest.mark.anyio
async def test_freed_room_goes_to_the_tenant_that_holds_the_least():
    budget, held, served = BodyBudget(100, 5, 60), [Reservation("a"), Reservation("a")], []

    async def wait(tenant):
        await budget.reserve(Reservation(tenant), 50)
        served.append(tenant)

    for each in held:
        await budget.reserve(each, 50)
    waits = asyncio.gather(wait("a"), wait("b"))
    for each in held:
        await asyncio.sleep(0.01)
        budget.release(each)
    await waits
    assert served == ["b", "a"]


@pytest.mark.anyio
async def test_a_body_that_gives_up_waiting_holds_nothing_and_blocks_nobody():
    budget = BodyBudget(100, 0.01, 60)
    await budget.reserve(first := Reservation("a"), 60)
    with pytest.raises(Unavailable):
        await budget.reserve(Reservation("a"), 60)
    await budget.reserve(Reservation("a"), 40)
    budget.release(first)
    await budget.reserve(third := Reservation("a"), 60)
    assert third.size == 60
