"""Runs one scene: traffic through two services while the fault recurs, and then every check."""

import asyncio
import contextlib
import itertools
import multiprocessing
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import httpx
import uvloop

from benchmarks.faults import debates, stored
from benchmarks.faults.connections import Connections
from benchmarks.faults.events import FeedReader, Receiver
from benchmarks.faults.scenes import SCENES, Scene
from benchmarks.faults.traffic import CLIENT_NUMBERS, SINGLE_AGENTS_EVERY, Posted, post_debate, post_with_client
from tests.harness.processes import free_port, wait_for
from tests.harness.service import Service

EXPECTED_ERRORS = {"503", "409 round_gap", "dropped connection"}
CONCURRENT_SESSIONS = 96
ROUNDS_BETWEEN_FAULTS = 20_000
# A wait ends when nothing has moved for this long.
STALL_SECONDS = 400


class Result(NamedTuple):
    """`volume` says how much was done. Every count in `failures` must be 0. `errors` were met and retried."""

    volume: dict[str, int]
    failures: dict[str, int]
    errors: Counter[str]


def run(name: str, folder: Path, least_rounds: int, *, webhooks: bool = True) -> Result:
    """Traffic flows before, during and after each fault, and until `least_rounds` have been posted."""
    with contextlib.ExitStack() as stack:
        scene, receiver_port = stack.enter_context(SCENES[name](folder)), free_port()
        keys = ",".join(f"{tenant}:write:{debates.api_key(tenant)}" for tenant in debates.TENANTS)
        variables = {"SAUCEPAN_API_KEYS": keys, "SAUCEPAN_WAIT_REPLICAS": scene.wait_replicas}
        if webhooks:
            variables["SAUCEPAN_WEBHOOKS"] = Receiver.configuration(receiver_port)
        services = [
            stack.enter_context(Service(folder, url, "--log-level", "warning", **variables))
            for url in (scene.url, scene.second_url or scene.url)
        ]
        return uvloop.run(_Run(scene, services, webhooks).run(least_rounds, receiver_port))


class _Run:
    def __init__(self, scene: Scene, services: list[Service], webhooks: bool) -> None:
        self._scene, self._services, self._webhooks = scene, services, webhooks
        self._ports = [service.port for service in services]
        self._posted, self._receiver = Posted(), Receiver()
        self._connections = Connections(self._ports, self._posted.errors)
        self._feed = FeedReader(self._connections)
        self._over = multiprocessing.get_context("fork").Event()
        self._faults = 0

    async def run(self, least_rounds: int, receiver_port: int) -> Result:
        server = await asyncio.start_server(self._receiver.serve, "127.0.0.1", receiver_port)
        with contextlib.closing(server), contextlib.closing(self._connections):
            await self._post(least_rounds)
            async with asyncio.timeout(STALL_SECONDS + least_rounds / 100):
                if not self._scene.durable:
                    await self._resend_last_rounds()
                await self._feed.catch_up()
            listed, exported = [await asyncio.to_thread(self._read, each) for each in (stored.listed, stored.exported)]
            if self._webhooks:
                await _progress(lambda: -len(set(self._feed.decisions) - self._receiver.delivered), 0)
        return self._result(listed, exported)

    async def _post(self, rounds: int) -> None:
        numbers = itertools.count()

        async def post_debates() -> None:
            while not self._over.is_set():
                await post_debate(self._connections, self._posted, number := next(numbers))
                self._posted.finish(number)

        async def follow_feed() -> None:
            # Where the store may lose writes, a live reader would also see the decisions that were then lost.
            while self._scene.durable and not self._over.is_set():
                await self._feed.catch_up()
                await asyncio.sleep(0.5)

        async with asyncio.TaskGroup() as tasks:
            client = tasks.create_task(asyncio.to_thread(post_with_client, self._ports, self._scene.forks, self._over))
            for work in (follow_feed, *[post_debates] * min(CONCURRENT_SESSIONS, rounds // 50 + 1)):
                tasks.create_task(work())
            try:
                await self._cause_faults(rounds)
            finally:
                self._over.set()
        self._posted.add(client.result())

    async def _cause_faults(self, rounds: int) -> None:
        posted, between = self._posted, min(ROUNDS_BETWEEN_FAULTS, rounds)

        async def let_finish(count: int) -> None:
            if not await _progress(lambda: posted.rounds, count):
                raise TimeoutError(f"no session has finished in {STALL_SECONDS} s; errors: {posted.errors}")

        for count in range(between // 2, rounds, between):
            await let_finish(count)
            if posted_in_fault := await asyncio.to_thread(self._scene.fault, self._services):
                posted.add(posted_in_fault)
            self._faults += 1
            await let_finish(posted.rounds + min(CONCURRENT_SESSIONS * debates.ROUNDS, rounds // 2))
        await let_finish(rounds)

    async def _resend_last_rounds(self) -> None:
        """A last round that the store lost shows in no other way. The Python client's `sync` does the same."""
        numbers = iter(self._posted.finished)

        async def resend() -> None:
            for number in numbers:
                await post_debate(self._connections, self._posted, number, last_again=True)

        await asyncio.gather(*(resend() for _ in range(CONCURRENT_SESSIONS)))

    def _read(self, read: Callable[[httpx.Client], Iterable[tuple[int, bool]]]) -> list[tuple[str, int, bool]]:
        """Return each session's tenant, number and soundness. A read that meets an outage starts again."""

        def read_all() -> list[tuple[str, int, bool]]:
            found = []
            for tenant in debates.TENANTS:
                key = {"Authorization": f"Bearer {debates.api_key(tenant)}"}
                with httpx.Client(base_url=self._services[0].url, headers=key, timeout=120, trust_env=False) as http:
                    found += [(tenant, *each) for each in read(http)]
            return found

        return wait_for(read_all, f"the {read.__name__} sessions", STALL_SECONDS, ignoring=httpx.HTTPError)

    def _result(self, listed: list[tuple[str, int, bool]], exported: list[tuple[str, int, bool]]) -> Result:
        posted, receiver, decisions = self._posted, self._receiver, self._feed.decisions
        expected = Counter((debates.tenant_of(number), number) for number in posted.finished)

        def not_once(found: Iterable[tuple[str, int]]) -> int:
            """Return how many sessions are missing, repeated or unknown."""
            counts = Counter(found)
            return sum(counts[each] != expected[each] for each in counts.keys() | expected.keys())

        def rounds(is_counted: Callable[[int], bool]) -> int:
            return sum(len(debates.debate_of(number).rounds) for number in filter(is_counted, posted.finished))

        events = [*decisions, *receiver.delivered]
        volume = {
            "rounds": posted.rounds,
            "rounds of panels": rounds(lambda number: debates.debate_of(number).is_panel),
            "rounds as single agents": rounds(
                lambda number: number < CLIENT_NUMBERS and not number % SINGLE_AGENTS_EVERY
            ),
            "rounds through the Python client": rounds(lambda number: number >= CLIENT_NUMBERS),
            "rounds judged by a client that was then killed": posted.judged_and_killed,
            "faults": self._faults,
            "decisions in the feed": len(decisions),
        }
        failures = {
            "replies unlike offline": posted.wrong_replies,
            "rounds that a killed client lost": posted.lost,
            "sessions unlike offline": len({number for _, number, sound in listed + exported if not sound}),
            "sessions not once in the list": not_once(each[:2] for each in listed),
            "sessions not once in the export": not_once(each[:2] for each in exported),
            "decisions not once in the feed": not_once((each.tenant, each.number) for each in decisions),
            "events unlike offline": sum(not each.correct for each in events),
            "events seen by another tenant": sum(each.tenant != debates.tenant_of(each.number) for each in events),
            "unexpected errors": sum(count for name, count in posted.errors.items() if name not in EXPECTED_ERRORS),
        }
        if self._scene.durable:
            failures["rounds applied twice"] = posted.applied_again
        else:
            volume["rounds lost and sent again"] = posted.applied_again
        if self._webhooks:
            volume |= {"webhook calls": receiver.calls, "webhook calls failed": receiver.failed_calls}
            failures["decisions not delivered"] = len(set(decisions) - receiver.delivered)
            failures["bad signatures"] = receiver.bad_signatures
        return Result(volume, failures, posted.errors)


async def _progress(measure: Callable[[], int], goal: int) -> bool:
    """Wait until `measure` reaches the goal, and return True, or until it has stalled, and return False."""
    best, moved_at = measure(), time.monotonic()
    while best < goal and time.monotonic() - moved_at < STALL_SECONDS:
        await asyncio.sleep(0.2)
        if (value := measure()) > best:
            best, moved_at = value, time.monotonic()
    return best >= goal
