"""What one caller's small rounds lose to open waits, and to another tenant's flood."""

import contextlib
import itertools
import json
import multiprocessing
import resource
import selectors
import socket
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import Caller, Figure, timed
from benchmarks.rounds import on_redis
from tests.harness import bodies
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, new_id, votes

SMALL = json.dumps({"round": 1, "agents": votes(*"AAB")}).encode()
WAITS = 2000
FLOOD_SECONDS = 25


def _post(caller: Caller, body: bytes, key: str = "") -> int:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return caller.request("POST", f"/v1/sessions/{new_id()}/rounds", body, **headers)[0]


def _small_round_times(caller: Caller, seconds: float, key: str = "") -> list[float]:
    def post() -> None:
        assert _post(caller, SMALL, key) == 200

    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        times.append(timed(post))
        time.sleep(0.005)
    return times


def waits(folder: Path) -> Iterator[Figure]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    agent = json.dumps({"answer": "A", "entropy": 0.3, "expected": 2}).encode()
    with on_redis(folder) as (service, redis), Service(folder, redis.url) as other, contextlib.ExitStack() as stack:
        caller, elsewhere, waiting = Caller(service.port), Caller(other.port), {}
        usual = statistics.median(_small_round_times(caller, 5))
        for id in (new_id() for _ in range(WAITS)):
            assert caller.request("PUT", f"/v1/sessions/{id}/rounds/1/agents/a", agent)[0] == 202
            waiting[id] = stack.enter_context(socket.create_connection(("127.0.0.1", service.port)))
            waiting[id].sendall(f"GET /v1/sessions/{id}/rounds/1?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        # Long enough to include the periodic re-reading of every wait's session.
        loaded = statistics.median(_small_round_times(caller, 20))
        with selectors.DefaultSelector() as selector:
            for connection in waiting.values():
                selector.register(connection, selectors.EVENT_READ)
            assert not selector.select(0), "a wait ended early"
        delays = []
        for id, connection in itertools.islice(waiting.items(), 200):
            started = time.perf_counter()
            elsewhere.ok("PUT", f"/v1/sessions/{id}/rounds/1/agents/b", agent)
            assert connection.recv(65536).startswith(b"HTTP/1.1 200")
            delays.append(time.perf_counter() - started)
        connections = redis.client.info("clients")["connected_clients"]
    detail = f"{loaded * 1e3:.2f} ms against {usual * 1e3:.2f}; Redis had {connections} connections"
    yield Figure(f"a small round's time with {WAITS:,} waits open", loaded / usual, detail, at_most=2)
    detail = "from sending the last agent to another worker"
    yield Figure("milliseconds until a wait returns", statistics.median(delays) * 1e3, detail, at_most=100)


def _flood(port: int) -> Counter[str]:
    """Send large, stalled and math rounds for FLOOD_SECONDS, from four connections each."""
    end, large, numbers = time.monotonic() + FLOOD_SECONDS, bodies.round_body(1000), itertools.count(2)

    def math_round() -> bytes:
        n = next(numbers)
        formulas = (f"(x+{n})^{{9}}", f"\\sin({n}x)^2+\\cos(x)^{{40}}", f"\\int_0^{{{n}}} e^{{-x^3}} dx")
        return json.dumps({"round": 1, "agents": votes(*formulas), "settings": {"answer_kind": "math"}}).encode()

    def stall() -> str:
        head = f"POST /v1/sessions/{new_id()}/rounds HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer noisy\r\n"
        with socket.create_connection(("127.0.0.1", port), timeout=3) as connection, contextlib.suppress(OSError):
            connection.sendall(f"{head}Content-Type: application/json\r\nContent-Length: {60 * 2**20}\r\n\r\n".encode())
            connection.recv(1024)
        return "stalled"

    def send(kind: str) -> Counter[str]:
        sent: Counter[str] = Counter()
        while time.monotonic() < end:
            if kind == "stalled":
                sent[stall()] += 1
                continue
            with contextlib.suppress(OSError):
                sent[f"{kind} {_post(Caller(port), large if kind == 'large' else math_round(), 'noisy')}"] += 1
        return sent

    with ThreadPoolExecutor(12) as threads:
        return sum(threads.map(send, ["large", "stalled", "math"] * 4), Counter())


def flood(folder: Path) -> Iterator[Figure]:
    def percentile_95(times: list[float]) -> float:
        return statistics.quantiles(times, n=20)[-1]

    keys, raw = "noisy:write:noisy,quiet:write:quiet", bodies.round_body(1000)
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with Redis(folder) as redis, Service(folder, redis.url, SAUCEPAN_API_KEYS=keys) as service, processes:
        caller = Caller(service.port)
        usual = percentile_95(_small_round_times(caller, 8, "quiet"))
        flooding = processes.submit(_flood, service.port)
        time.sleep(4)
        loaded = percentile_95(_small_round_times(caller, 12, "quiet"))
        statuses = []
        while len(statuses) < 20 and not flooding.done():
            statuses.append(_post(caller, raw, "quiet"))
        sent = ", ".join(f"{count} {kind}" for kind, count in sorted(flooding.result().items()))
    detail = f"{loaded * 1e3:.1f} ms against {usual * 1e3:.1f}; the flood: {sent}"
    yield Figure("95th percentile of another tenant's small rounds", loaded / usual, detail, at_most=3)
    yield Figure(
        "share of its raw rounds that succeed", statuses.count(200) / len(statuses), f"of {len(statuses)}", at_least=1
    )
