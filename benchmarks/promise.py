"""The promise's loop on WinoGrande juries: python -m benchmarks.promise [STREAMS]"""

import asyncio
import json
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.analysis import JURIES, log_or_exit
from benchmarks.measuring import Caller, Figure, timed
from saucepan.analysis.logs import read_debates
from saucepan.certify.certifying import replay
from saucepan.core.profiles import Profile
from saucepan.core.settings import ReadingOptions
from saucepan.formats.decoding import decode
from saucepan.inputs.debates import read_debate
from saucepan.inputs.schemas import DebateInput
from saucepan.store import open_store
from tests.harness.promise_loop import Loop
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, votes

TARGET = 0.1
SETTINGS = {"answer_kind": "choice", "max_rounds": 1, "audit_rate": 1.0}
CHECKPOINTS = (250, 500, 1000, 2000)
# After the last checkpoint, a stream goes on for this many labels of accepted answers.
WATCHED_LABELS = 1000


class Juries:
    """The file, to draw sessions from and to measure a gate on."""

    def __init__(self) -> None:
        lines = log_or_exit(JURIES)
        self.parsed = [read_debate(decode(line, DebateInput), ReadingOptions("choice")) for _, line in lines]
        self._whole = read_debates(lines)

    def measure(self, loop: Loop) -> tuple[float, float]:
        """Return the share that the certificate in force accepts of the whole file, and its error."""
        if (calibration := loop.promise.calibration) is None:
            return 0, 0
        gate = replay(self._whole, calibration)
        return gate.accepted.mean(), 1 - gate.right[gate.accepted].mean()

    def play(self, loop: Loop, random: np.random.Generator, spoil: float = 0) -> bool:
        """Post and label one jury, and return whether it was accepted. `spoil` turns accepted answers wrong."""
        jury = self.parsed[random.integers(len(self.parsed))]
        session, outcome = loop.post(*jury.rounds), jury.unparsed_outcome
        if (accepted := session.decided_action == "stop") and random.random() < spoil:
            outcome = replace(outcome, text="C")
        loop.label(session, outcome)
        return accepted


class Stream(NamedTuple):
    """Each delay counts the labels of accepted answers until `broken`, and is infinite past WATCHED_LABELS."""

    accepted: list[float]
    over_target: bool
    error: float
    false_alarm: bool
    delay_at_twice_the_target: float
    delay_at_twice_its_error: float


def _stream(juries: Juries, number: int) -> Stream:
    random, measured = np.random.default_rng(number), []
    loop = Loop(Profile(**SETTINGS, target_error=TARGET), f"stream{number}")
    for labels in range(1, CHECKPOINTS[-1] + 1):
        juries.play(loop, random)
        if labels % 50 == 0:
            loop.step()
            measured.append(juries.measure(loop))
    error = measured[-1][1]

    def delay(drifted: float, every: int) -> float:
        fork = loop.fork()
        if fork.promise.state != "holding":
            return math.inf
        for labels in range(1, WATCHED_LABELS + 1):
            while not juries.play(fork, random, (drifted - error) / (1 - error)):
                pass
            if labels % every == 0 and fork.step().state == "broken":
                return labels
        return math.inf

    return Stream(
        accepted=[measured[labels // 50 - 1][0] for labels in CHECKPOINTS],
        over_target=any(wrong > TARGET for _, wrong in measured),
        error=error,
        false_alarm=loop.promise.restarts > 0 or math.isfinite(delay(error, 100)),
        delay_at_twice_the_target=delay(2 * TARGET, 2),
        delay_at_twice_its_error=delay(2 * error, 20),
    )


def loop(folder: Path, count: int = 100) -> Iterator[Figure]:
    juries = Juries()
    streams = [_stream(juries, number) for number in range(count)]
    yield Figure("share of streams ever over the target", np.mean([s.over_target for s in streams]), at_most=0.1)
    for labels, shares in zip(CHECKPOINTS, np.array([s.accepted for s in streams]).T, strict=True):
        detail = f"±{1.96 * shares.std() / math.sqrt(count):.3f}; {(shares > 0).sum()} of {count} hold a certificate"
        floor = 0.55 if labels == CHECKPOINTS[-1] else -math.inf
        yield Figure(f"mean share accepted after {labels:,} labels", shares.mean(), detail, at_least=floor)
    yield Figure("mean error of those gates", np.mean([s.error for s in streams if s.accepted[-1]]))
    yield Figure("share of streams that break with no drift", np.mean([s.false_alarm for s in streams]), at_most=0.1)
    twice_target = statistics.median(s.delay_at_twice_the_target for s in streams)
    yield Figure("median labels to `broken` at twice the promised error", twice_target, at_most=130)
    twice_own = statistics.median(s.delay_at_twice_its_error for s in streams)
    yield Figure("median labels to `broken` at twice the gate's own error", twice_own)


async def _fill(url: str, count: int) -> None:
    """Store labelled juries under version 1 of the profile `juries`."""
    juries, random, played = Juries(), np.random.default_rng(0), Loop(Profile(**SETTINGS))
    played.now = datetime.now(UTC)
    for _ in range(count):
        juries.play(played, random)
    sessions = [replace(each, settings=replace(each.settings, profile="juries")) for each in played.sessions.values()]
    store = open_store(url)
    for first in range(0, count, 100):
        await asyncio.gather(*(store.save("default", each, None) for each in sessions[first : first + 100]))
    await store.close()


def fit(folder: Path, count: int = 16_000) -> Iterator[Figure]:
    """Time rounds on one worker while it fits `count` sessions. 16,000 is the first checkpoint past 10,000."""
    body = json.dumps({"round": 1, "agents": votes(*"AAB")}).encode()
    with Redis(folder) as redis, Service(folder, redis.url, "--log-level", "warning") as service:
        service.http.put("/v1/profiles/juries", json=SETTINGS).raise_for_status()
        asyncio.run(_fill(redis.url, count))
        caller = Caller(service.port)

        def rounds(how_many: int) -> list[float]:
            return [timed(lambda: caller.round(body)) for _ in range(how_many)]

        usual, during, started = rounds(2200)[200:], [], time.monotonic()
        service.http.put("/v1/profiles/juries", json=SETTINGS | {"target_error": TARGET}).raise_for_status()
        while (promise := service.http.get("/v1/profiles/juries/promise").json())["state"] != "holding":
            assert time.monotonic() - started < 600, promise
            during += rounds(100)
        seconds = time.monotonic() - started
        assert promise["next_checkpoint"] > count, promise
        usual += rounds(2000)
    for name, measure in (("median", statistics.median), ("mean", statistics.fmean)):
        detail = f"{measure(during) * 1e3:.2f} ms against {measure(usual) * 1e3:.2f}"
        ratio = measure(during) / measure(usual)
        yield Figure(f"{name} round during a fit of {count:,}, against usual", ratio, detail, at_most=2)
    yield Figure("slowest round during the fit, in ms", max(during) * 1e3, f"usually {max(usual) * 1e3:.0f}")
    yield Figure("seconds from setting the target to `holding`", seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for figure in loop(Path(temporary), *map(int, sys.argv[1:])):
            print(figure, flush=True)
