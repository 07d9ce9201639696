"""The promise's loop on WinoGrande juries: python -m benchmarks.promise [NAME [STREAMS]]"""

import asyncio
import bisect
import json
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.analysis import JURIES, log_or_exit
from benchmarks.measuring import Caller, Figure, timed
from saucepan.analysis.logs import read_debates
from saucepan.certify.certifying import replay
from saucepan.certify.watching import watch
from saucepan.core.labels import needs_review
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import Audit
from saucepan.core.promise.setups import Setup
from saucepan.core.records import Session
from saucepan.core.settings import ReadingOptions
from saucepan.formats.decoding import decode
from saucepan.inputs.debates import read_debate
from saucepan.inputs.schemas import DebateInput
from saucepan.store import open_store
from tests.harness.promise_loop import Loop
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, votes

TARGET = 0.1
# The log's own settings, which each session sends.
SETTINGS = {"answer_kind": "choice", "max_rounds": 1}
PANEL = {"protocol": "panel", "agents": ("gpt-4-turbo", "Llama3-70b", "Yi-34b")}
# What each profile has besides its target_error, and the most reviews that it may take.
PROFILES = {
    "target_error alone": ({}, 5700),
    "a panel": (PANEL, 5700),
    "audit_rate 0.2": ({"audit_rate": 0.2}, math.inf),
}
SESSIONS = 10_000
LABELS = 2000
# The promise is brought up to date after this many sessions.
STEP = 50
# Ten popular questions take this share of the traffic. Two of them are wrong, although all agents agree on them.
POPULAR_SHARE = 0.2


class Juries:
    """The file, to draw sessions from and to measure a gate on."""

    def __init__(self) -> None:
        lines = log_or_exit(JURIES)
        self.parsed = [read_debate(decode(line, DebateInput), ReadingOptions("choice")) for _, line in lines]
        self.whole = read_debates(lines)

    def play(self, loop: Loop, row: int, **options: object) -> Session:
        """Post one jury, and label it if it is escalated or audited."""
        session = loop.post(*self.parsed[row].rounds, **SETTINGS, **options)
        return loop.label(session, self.parsed[row].unparsed_outcome) if needs_review(session) else session

    def draw(self, random: np.random.Generator, count: int, weights: np.ndarray | None = None) -> list[int]:
        return random.choice(len(self.parsed), count, p=weights).tolist()

    def popular(self, random: np.random.Generator) -> list[int]:
        misleading = [row for row, debate in enumerate(self.whole) if debate.agreement == (1,) and not debate.right]
        return [*random.choice(misleading, 2, replace=False).tolist(), *self.draw(random, 8)]


def _spread(values: list[float], form: str) -> str:
    return f"{min(values):{form}} to {max(values):{form}} in {len(values)} streams"


def reviews(folder: Path, count: int = 20) -> Iterator[Figure]:
    """Count the reviews in the first 10,000 sessions, when the service picks the rate and at a fixed one."""
    juries = Juries()
    for name, (settings, limit) in PROFILES.items():
        reviewed, accepted, errors = [], [], []
        for stream in range(count):
            loop, labels, right = Loop(Profile(target_error=TARGET, **settings), f"stream{stream}"), 0, []
            for number, row in enumerate(juries.draw(np.random.default_rng(stream), SESSIONS), 1):
                session = juries.play(loop, row)
                labels += session.outcome is not None
                if session.decided_action == "stop":
                    right.append(juries.whole[row].is_right(session.rounds[-1].tally.leader))
                if number % STEP == 0:
                    loop.step()
            reviewed.append(labels)
            accepted.append(len(right))
            errors.append(1 - np.mean(right or [True]))
        yield Figure(f"{name}: mean reviews", np.mean(reviewed), _spread(reviewed, ","), at_most=limit)
        yield Figure(f"{name}: mean accepted", np.mean(accepted), _spread(accepted, ","))
        yield Figure(f"{name}: mean error of those", np.mean(errors), _spread(errors, ".3f"), at_most=TARGET)


def certificates(folder: Path, count: int = 100) -> Iterator[Figure]:
    """Label 2,000 sessions a stream, and measure each certificate on the traffic that they were drawn from."""
    juries, checkpoints = Juries(), (250, 500, 1000, LABELS)
    for name in ("no groups", "popular groups"):
        shares, over = np.zeros((count, len(checkpoints))), 0
        for stream in range(count):
            random, weights = np.random.default_rng(stream), np.full(len(juries.whole), 1 / len(juries.whole))
            popular = juries.popular(random) if name == "popular groups" else []
            if popular:
                weights *= 1 - POPULAR_SHARE
                np.add.at(weights, popular, POPULAR_SHARE / len(popular))
            loop, worst = Loop(Profile(target_error=TARGET, audit_rate=1.0), f"stream{stream}"), 0.0
            for number, row in enumerate(juries.draw(random, LABELS, weights), 1):
                juries.play(loop, row, group=f"question{row}" if row in popular else None)
                if number in checkpoints and loop.step().state == "holding":
                    gate = replay(juries.whole, loop.promise.in_force)
                    shares[stream, checkpoints.index(number)] = share = weights @ gate.accepted
                    worst = max(worst, weights @ (gate.accepted & ~gate.right) / share)
            over += worst > TARGET
        yield Figure(f"{name}: streams ever over the target", over, f"of {count}", at_most=count / 10)
        for labels, accepted in zip(checkpoints, shares.T, strict=True):
            holding = f"{(accepted > 0).sum()} of {count} hold a certificate"
            yield Figure(f"{name}: mean share accepted after {labels:,} labels", accepted.mean(), holding)


def _labels_to_break(wrong: np.ndarray) -> float:
    """Return how many of these labels of accepted answers break the promise, or infinity if all of them do not."""
    now = datetime.now(UTC)
    accepted = Audit("", "", now, now, Setup((), (), 3, ()), "", certificate="gate", accepted="A")
    labelled = {False: replace(accepted, label={"A": True}), True: replace(accepted, label={})}
    audits = [labelled[each] for each in wrong.tolist()]
    labels = bisect.bisect(range(len(audits) + 1), False, key=lambda n: watch(["gate"], audits[:n], TARGET, now).alarm)
    return labels if labels <= len(audits) else math.inf


def watching(folder: Path, count: int = 100) -> Iterator[Figure]:
    """Watch generated labels. With popular groups, a fifth of the questions are asked twice in a row."""
    for name in ("no groups", "popular groups"):
        for error in (0.08, 0.13, 0.15, 0.2):
            delays = []
            for stream in range(count):
                random = np.random.default_rng(stream)
                wrong = random.random(4 * LABELS) < error
                if name == "popular groups":
                    repeats = 1 + (random.random(len(wrong)) < POPULAR_SHARE)
                    wrong = np.repeat(wrong, repeats)[: len(wrong)]
                delays.append(_labels_to_break(wrong[:LABELS] if error < TARGET else wrong))
            if error < TARGET:
                broken = sum(map(math.isfinite, delays))
                yield Figure(f"{name}: breaks within {LABELS:,} labels at {error:.0%}", broken, at_most=count / 10)
            else:
                slow = f"nine in ten by {sorted(delays)[count * 9 // 10 - 1]:,}"
                yield Figure(f"{name}: median labels to catch {error:.0%}", statistics.median(delays), slow)


async def _fill(url: str, count: int) -> None:
    """Store labelled juries under version 1 of the profile `juries`."""
    juries, random, played = Juries(), np.random.default_rng(0), Loop(Profile(audit_rate=1.0))
    played.now = datetime.now(UTC)
    for row in juries.draw(random, count):
        juries.play(played, row)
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
    parts = {"reviews": reviews, "certificates": certificates, "watching": watching}
    with tempfile.TemporaryDirectory() as temporary:
        for name in sys.argv[1:2] or parts:
            for figure in parts[name](Path(temporary), *map(int, sys.argv[2:])):
                print(figure, flush=True)
