"""What a round costs, over HTTP on Redis."""

import contextlib
import functools
import json
import multiprocessing
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx

from benchmarks.measuring import Caller, Figure, medians, memory, timed
from tests.harness import bodies
from tests.harness.processes import Process, free_port
from tests.harness.profiles import calibrated
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, new_id, votes


@contextlib.contextmanager
def on_redis(folder: Path) -> Iterator[tuple[Service, Redis]]:
    with Redis(folder) as redis, Service(folder, redis.url) as service:
        yield service, redis


@contextlib.contextmanager
def baseline(folder: Path) -> Iterator[int]:
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.baseline:app",
        "--no-access-log",
        "--port",
        port := free_port(),
    ]
    command += ["--timeout-keep-alive", 75]
    with Process(command, folder / "baseline.log", lambda: httpx.get(f"http://127.0.0.1:{port}/docs")):
        yield port


def large(folder: Path) -> Iterator[Figure]:
    shapes = {shape.__name__: bodies.round_body(1000, shape) for shape in (bodies.openai, bodies.gemini, bodies.stream)}
    body = shapes["openai"]
    with on_redis(folder) as (service, _), baseline(folder) as port:
        ours, theirs = Caller(service.port), functools.partial(Caller(port).ok, "POST", "/entropies", body)
        assert abs(json.loads(ours.round(body))["entropy"] - statistics.fmean(json.loads(theirs()))) < 1e-9
        slow, *times = medians(
            theirs, *(functools.partial(ours.round, each) for each in shapes.values()), repeats=31, rest=0.02
        )
    detail = f"{len(body) / 1e6:.1f} MB in {times[0] * 1e3:.1f} ms against {slow * 1e3:.0f} ms"
    yield Figure("times as fast as json and math", slow / times[0], detail, at_least=6)
    for (name, other), seconds in list(zip(shapes.items(), times, strict=True))[1:]:
        ratio = seconds / len(other) / (times[0] / len(body))
        yield Figure(f"{name}, time a byte against OpenAI's shape", ratio, f"{seconds * 1e3:.1f} ms", at_most=2)


def scaling(folder: Path) -> Iterator[Figure]:
    one, ten = bodies.round_body(1000), bodies.round_body(10_000)
    with on_redis(folder) as (service, _):
        caller = Caller(service.port)
        caller.round(bodies.round_body(150))
        idle = memory(service.popen.pid, "VmRSS")
        short, long = medians(lambda: caller.round(one), lambda: caller.round(ten), repeats=9, rest=0.2)
        grown = memory(service.popen.pid, "VmHWM") - idle
    yield Figure(
        "time for ten times the tokens", long / short, f"{long * 1e3:.0f} ms against {short * 1e3:.1f}", at_most=15
    )
    detail = f"{grown / 1e6:.0f} MB for {len(ten) / 1e6:.0f} MB, from {idle / 1e6:.0f} MB idle"
    yield Figure("growth of peak memory, in bodies", grown / len(ten), detail, at_most=4)


def _back_to_back(port: int, rounds: int) -> list[float]:
    caller, body = Caller(port), bodies.round_body(10_000)
    return [timed(lambda: caller.round(body)) for _ in range(rounds)]


def polls(folder: Path) -> Iterator[Figure]:
    with on_redis(folder) as (service, _), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        caller, path, waits = Caller(service.port), f"/v1/sessions/{service.debate('AAB')}", []
        rounds = pool.submit(_back_to_back, service.port, 30)
        while not rounds.done():
            waits.append(timed(lambda: caller.ok("GET", path)))
            time.sleep(0.002)
        round = statistics.median(rounds.result())
    detail = f"{max(waits) * 1e3:.1f} ms, the worst of {len(waits):,}, against {round * 1e3:.0f} ms"
    yield Figure("longest poll, in 45 MB rounds", max(waits) / round, detail, at_most=1 / 3)


def _rate(port: int, seconds: int) -> float:
    script = Path(__file__).with_suffix(".lua")
    command = ["wrk", "-t1", "-c32", f"-d{seconds}s", "-s", script, f"http://127.0.0.1:{port}", "--", new_id()]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def small(folder: Path) -> Iterator[Figure]:
    with on_redis(folder) as (service, _), baseline(folder) as port, Service(folder) as sqlite:
        rates = [[_rate(each, 4) for each in (service.port, port, sqlite.port)] for _ in range(5)]
        ours, echo, on_file = map(statistics.median, zip(*rates, strict=True))
        caller, body = Caller(service.port), json.dumps({"round": 1, "agents": votes(*"AAB")}).encode()
        (alone,) = medians(lambda: caller.round(body), repeats=1000)
    yield Figure("rate against a bare echo", ours / echo, f"{ours:,.0f} a second against {echo:,.0f}", at_least=0.25)
    yield Figure("the same on SQLite", on_file / echo, f"{on_file:,.0f} a second")
    yield Figure("milliseconds for one round alone", alone * 1e3)


def size(folder: Path) -> Iterator[Figure]:
    count, model = 5000, "gpt-4o-2024-11-20"
    extra = {"model": model, "entropy_source": "top_k", "tokens": 812, "mean_logprob": -0.21}
    for name, profile in (("", {}), (" with a calibration", calibrated(models=[[model]], entropy_sources=["top_k"]))):
        with on_redis(folder) as (service, redis):
            service.http.put("/v1/profiles/default", json=profile).raise_for_status()
            caller, before = Caller(service.port), redis.client.info("memory")["used_memory"]
            for id in (new_id() for _ in range(count)):
                for number, answers in enumerate(("ABC", "AAB", "AAA"), 1):
                    body = {"round": number, "agents": [agent | extra for agent in votes(*answers)]}
                    caller.ok("POST", f"/v1/sessions/{id}/rounds", json.dumps(body).encode())
            used = (redis.client.info("memory")["used_memory"] - before) / count
            streams = redis.client.keys("*[0-9]}:feed")  # The sessions' streams, without that of profiles.
            assert sum(map(redis.client.xlen, streams)) == count
            feed = sum(redis.client.memory_usage(stream, samples=0) for stream in streams)
        detail = "3 agents, 3 rounds, its indexes and its event"
        yield Figure(f"bytes of Redis a session{name}", used, detail, at_most=2500)
    yield Figure("bytes of Redis an event", feed / count)
