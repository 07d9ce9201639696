"""Bodies and texts at and past the limits, and a store that is unavailable."""

import functools
import gzip
import logging
import os
import signal
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import Caller, Figure, medians, memory, timed
from benchmarks.rounds import on_redis
from saucepan import Client, answers
from saucepan.core.settings import ReadingOptions
from tests.harness import bodies
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, new_id, votes

MIB = 2**20
AWKWARD = [
    "\\boxed{",
    "<answer>",
    "<think>",
    "the answer is ",
    "answer to ",
    "(",
    "(A) ",
    "{",
    "$",
    "\\[",
    "1",
    "1,",
    "1/",
]
AWKWARD += [" ", "\n", "*", '"answer": "', "\\", "\u0301\u0316", "a", "A ", "-", "1 ", "\\boxed{x}", "\\text{", "0"]
AWKWARD += ["[[", "Verdict: ", '{"a":', '{"a":1} ', "yes, ", "A, ", "1 and ", "J. ", "5 kg ", "\nQuestion: ", "```"]


def texts(folder: Path) -> Iterator[Figure]:
    def read(text: str) -> None:
        for kind in answers.KINDS:
            answers.find(text, ReadingOptions(kind))
            answers.find(f"\\boxed{{{text}}}", ReadingOptions(kind))
            answers.parse(text, ReadingOptions(kind))

    growth = {}
    for piece in AWKWARD:
        short, long = (functools.partial(read, piece * (size // len(piece))) for size in (6000, 60_000))
        first, second = medians(short, long, repeats=3)
        growth[piece] = second / first
    worst = max(growth, key=growth.__getitem__)
    yield Figure(
        "time for ten times an awkward text", growth[worst], f"the worst of {len(growth)}: {worst!r}", at_most=15
    )


def limits(folder: Path) -> Iterator[Figure]:
    cap = ("prlimit", f"--data={1024 * MIB}")
    with Redis(folder) as redis, Service(folder, redis.url, wrapper=cap, OPENBLAS_NUM_THREADS=1) as service:

        def post(body: bytes, **headers: str) -> int:
            return Caller(service.port).request("POST", f"/v1/sessions/{new_id()}/rounds", body, **headers)[0]

        with ThreadPoolExecutor(20) as pool:
            statuses = Counter(pool.map(post, [bodies.round_body(8192)] * 20))
        yield Figure(
            "of 20 rounds of 37 MB at once, 200 or 503", statuses[200] + statuses[503], f"{dict(statuses)}", 20
        )
        yield Figure("peak MiB of all the service's processes", memory(service.popen.pid, "VmHWM") / MIB, at_most=1024)

        agent = b'{"round":1,"agents":[{%b}]}'
        awkward = {
            "gzip that expands to 200 MiB": gzip.compress(b" " * 200 * MIB),
            "nesting 200,000 deep": agent % (b'"response":{"x":' + b"[" * 200_000 + b"]" * 200_000 + b"}"),
            "a megabyte of digits as a number": agent % (b'"answer":' + b"7" * MIB),
            "a megabyte of digits as an entropy": agent % (b'"entropy":' + b"7" * MIB),
            "a megabyte of digits as text": agent % (b'"text":"The answer is ' + b"7" * MIB + b'"'),
        }
        for name, body in awkward.items():
            headers, seen = {"Content-Encoding": "gzip"} if "gzip" in name else {}, []
            seconds = timed(lambda body=body, headers=headers, seen=seen: seen.append(post(body, **headers)))
            assert seen[0] < 500
            yield Figure(f"seconds for {name}", seconds, f"status {seen[0]}", at_most=3)
        dense = agent % (b"},{" * 40 * MIB)
        yield Figure(
            "seconds to refuse 120 MiB of empty agents", timed(lambda: seen.append(post(dense))), f"{seen[-1]}"
        )


def outage(folder: Path) -> Iterator[Figure]:
    logging.getLogger("saucepan").setLevel(logging.ERROR)
    with on_redis(folder) as (service, redis), Client(service.url, timeout=1) as client:

        def refused() -> None:
            assert service.post(new_id(), 1, votes("A")).status_code == 503

        (session := client.session()).add_round(votes(*"ABC"))
        for name, process, work, limit in (
            ("a 503 with Redis hung", redis, refused, 3),
            (
                "a degraded verdict at timeout=1, with the service hung",
                service,
                lambda: session.add_round(votes("A")),
                1.1,
            ),
        ):
            os.kill(process.popen.pid, signal.SIGSTOP)
            yield Figure(f"seconds to {name}", timed(work), at_most=limit)
            os.kill(process.popen.pid, signal.SIGCONT)
        redis.kill()
        yield Figure("seconds to a 503 with Redis dead", timed(refused), at_most=3)
        service.kill()
        seconds = timed(lambda: session.add_round(votes("A")))
        yield Figure("seconds to a degraded verdict at timeout=1, with the service dead", seconds, at_most=1.1)
