"""Debates from the real client through two service processes, while parts of the system are killed."""

import contextlib
import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx
from msgspec.structs import replace
from redis import RedisError

from benchmarks.measuring import Figure
from saucepan import Client, Session, Tracker, Verdict
from tests.harness import redis_servers
from tests.harness.processes import wait_for
from tests.harness.service import Service

EXPECTED_ERRORS = {"503", "409 round_gap", "dropped connection"}
THREADS = 6
MOST_SECONDS = 300


class Scene(NamedTuple):
    """A store, and what goes wrong with it. `durable` means that no acknowledged round may be lost."""

    url: str
    fault: Callable[[list[Service]], None]
    wait_replicas: int = 0
    durable: bool = True


def _restart(*processes) -> None:
    for process in processes:
        process.kill()
        time.sleep(0.3)
        process.start()


@contextlib.contextmanager
def killed_service_and_redis(folder: Path) -> Iterator[Scene]:
    with redis_servers.Redis(folder, *redis_servers.DURABLE) as redis:
        yield Scene(redis.url, lambda services: _restart(*services, redis))


@contextlib.contextmanager
def sentinel_failover(folder: Path, wait_replicas: int = 1) -> Iterator[Scene]:
    with redis_servers.sentinel(folder) as (url, (old, new), sentinels):

        def fail_over(services: list[Service]) -> None:
            order = ("SENTINEL", "FAILOVER", "main")
            wait_for(lambda: sentinels[0].client.execute_command(*order), "a failover", ignoring=RedisError)
            wait_for(lambda: new.is_primary() and not old.is_primary(), "the roles to swap", ignoring=RedisError)

        yield Scene(url, fail_over, wait_replicas, durable=bool(wait_replicas))


def sentinel_failover_without_waiting(folder: Path) -> contextlib.AbstractContextManager[Scene]:
    return sentinel_failover(folder, wait_replicas=0)


@contextlib.contextmanager
def lost_cluster_primary(folder: Path) -> Iterator[Scene]:
    with redis_servers.cluster(folder, replicas=1) as (url, nodes):

        def lose(services: list[Service]) -> None:
            nodes[0].kill()
            wait_for(nodes[3].is_primary, "the replica's promotion")
            nodes[0].start()

        yield Scene(url, lose, wait_replicas=1)


SCENES = (killed_service_and_redis, sentinel_failover, lost_cluster_primary, sentinel_failover_without_waiting)


class Balancer(httpx.HTTPTransport):
    """Sends requests to the services in turn, and notes what came of them."""

    def __init__(self, services: list[Service]) -> None:
        super().__init__()
        self._ports = itertools.cycle([service.port for service in services])
        self.errors: list[str] = []
        self.applied: list[tuple[str, int]] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.url = request.url.copy_with(port=next(self._ports))
        try:
            (response := super().handle_request(request)).read()
        except (httpx.NetworkError, httpx.RemoteProtocolError):
            self.errors.append("dropped connection")
            raise
        if response.status_code == 409:
            self.errors.append(f"409 {response.json()['code']}")
        elif not response.is_success:
            self.errors.append(str(response.status_code))
        elif request.method == "POST" and "idempotent-replayed" not in response.headers:
            self.applied.append((response.json()["session"], response.json()["round"]))
        return response


class Result(NamedTuple):
    rounds: int
    unequal: int
    applied_again: int
    errors: Counter[str]
    durable: bool


def _debate(client: Client, number: int) -> tuple[Session, tuple[Verdict, ...]]:
    chance = random.Random(number)
    session, offline = client.session(f"q-{number}", max_rounds=5), Tracker(f"q-{number}", max_rounds=5)
    for _ in range(5):
        agents = [{"answer": chance.choice("AAB"), "entropy": chance.random()} for _ in range(3)]
        session.add_round(agents)
        offline.add_round(agents)
    return session, offline.rounds


def run(scene: Callable[[Path], contextlib.AbstractContextManager[Scene]], folder: Path, least_rounds: int) -> Result:
    """Traffic flows before, during and after the fault, and until `least_rounds` have been posted."""
    with contextlib.ExitStack() as stack:
        url, fault, replicas, durable = stack.enter_context(scene(folder))
        services = [stack.enter_context(Service(folder, url, "--wait-replicas", replicas)) for _ in range(2)]
        balancer, numbers, finished, over = Balancer(services), itertools.count(), [], threading.Event()
        client = stack.enter_context(Client(services[0].url, transport=balancer, timeout=60, on_unavailable="raise"))

        def debate_until_over() -> None:
            while not over.is_set():
                finished.append(_debate(client, next(numbers)))

        def let_finish(count: float) -> None:
            wait_for(lambda: len(finished) >= count or any(w.done() for w in workers), "debates", MOST_SECONDS)

        with ThreadPoolExecutor(THREADS) as pool:
            workers = [pool.submit(debate_until_over) for _ in range(THREADS)]
            try:
                let_finish(least_rounds / 5 / 3)
                fault(services)
                let_finish(max(least_rounds / 5, len(finished) + 5 * THREADS))
            finally:
                over.set()
        for worker in workers:
            worker.result()

        unequal = 0
        for session, offline in finished:
            if not durable:
                session.sync()  # A lost last round shows in no other way.
            stored = session.get().rounds
            unequal += [replace(each, at=None) for each in stored] != [replace(each, at=None) for each in offline]
    again = len(balancer.applied) - len(set(balancer.applied))
    return Result(5 * len(finished), unequal, again, Counter(balancer.errors), durable)


def faults(folder: Path) -> Iterator[Figure]:
    for scene in SCENES:
        result, name = run(scene, folder, 10_000), scene.__name__.replace("_", " ")
        yield Figure(f"{name}: sessions unlike offline", result.unequal, f"{result.rounds:,} rounds", at_most=0)
        if result.durable:
            yield Figure(f"{name}: rounds applied twice", result.applied_again, at_most=0)
        else:
            yield Figure(f"{name}: rounds lost and sent again", result.applied_again)
        unexpected = sum(count for error, count in result.errors.items() if error not in EXPECTED_ERRORS)
        yield Figure(f"{name}: unexpected errors", unexpected, f"seen: {dict(result.errors)}", at_most=0)
