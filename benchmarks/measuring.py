"""What the benchmarks share."""

import http.client
import math
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.harness.service import new_id


class Figure(NamedTuple):
    name: str
    value: float
    detail: str = ""
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        bounds = [f"{sign} {n:g}" for sign, n in (("≥", self.at_least), ("≤", self.at_most)) if math.isfinite(n)]
        target = f" [target {', '.join(bounds)}: {'met' if self.met else 'MISSED'}]" if bounds else ""
        return f"{self.name}: {self.value:.4g}{target}{f'  ({self.detail})' if self.detail else ''}"


class Caller:
    """One kept-alive connection, with as little of its own cost as Python allows."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def request(self, method: str, path: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
        self._connection.request(method, path, body, {"Content-Type": "application/json", **headers})
        response = self._connection.getresponse()
        return response.status, response.read()

    def ok(self, method: str, path: str, body: bytes | None = None) -> bytes:
        status, content = self.request(method, path, body)
        assert status == 200, content
        return content

    def round(self, body: bytes) -> bytes:
        return self.ok("POST", f"/v1/sessions/{new_id()}/rounds", body)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works: Callable[[], object], repeats: int, rest: float = 0) -> list[float]:
    """Taken in turns, after a warm-up, so that a noisy moment falls on all alike.

    `rest` lets a server finish freeing one request's memory, which would otherwise count against the next.
    """

    def rested(work: Callable[[], object]) -> float:
        time.sleep(rest)
        return timed(work)

    times = [[rested(work) for work in works] for _ in range(repeats + 1)][1:]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def memory(pid: int, field: str) -> int:
    """VmRSS (now) or VmHWM (peak), summed over a process and its children. Summed peaks can only overstate."""
    own = int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    children = [
        child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return own + sum(memory(int(child), field) for child in children)
