"""Searching a long reply for its answer does not hold the event loop."""

import asyncio
import json

import pytest

from saucepan.core.settings import ReadingOptions
from saucepan.intake.decoders import decode_round
from saucepan.intake.readers import Intake
from saucepan.memory import HAS_MEMORY_FILES

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not HAS_MEMORY_FILES, reason="only Linux reads in a child")]


@pytest.fixture(scope="module")
def intake():
    yield (intake := Intake(1))
    intake.close()


@pytest.mark.parametrize(
    ("texts", "loop_is_free"),
    [
        (["\\boxed{" * 63_000 + "\nThe answer is 4."], True),
        (["[" * 2000 + "\nThe answer is 4."] * 60, True),
        (["Two and two. " * 100 + "The answer is 4."] * 3, False),
    ],
    ids=["one long reply", "many replies", "an ordinary round needs no child"],
)
async def test_a_small_body_with_much_text_is_read_off_the_event_loop(intake, texts, loop_is_free):
    body = json.dumps({"round": 1, "agents": [{"text": text} for text in texts]}).encode()
    async with intake.open(decode_round, [body]) as opened:
        other_work = asyncio.create_task(asyncio.sleep(0))
        parsed = await opened.read(ReadingOptions())
        assert other_work.done() == loop_is_free
    assert [answer.shown for answer in parsed.answers] == ["4"]
    await other_work
