"""The stores, and what goes wrong with each. Every fault can be repeated."""

import contextlib
import itertools
import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from redis import RedisError

from benchmarks.faults.killed_client import kill_client_in_outage
from benchmarks.faults.traffic import Posted, client_numbers
from tests.harness import redis_servers
from tests.harness.processes import wait_for
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.tcp_proxy import TcpProxy

RECOVERY_SECONDS = 300


class Scene(NamedTuple):
    """`durable` means that no acknowledged round may be lost. `forks` is how many processes share one Python client."""

    url: str
    # A fault that posts sessions of its own returns them.
    fault: Callable[[list[Service]], Posted | None]
    wait_replicas: int = 0
    durable: bool = True
    # The second service's own route to the store, if it has one.
    second_url: str | None = None
    forks: int = 0


def _wait_for(condition: Callable[[], object], what: str):
    return wait_for(condition, what, RECOVERY_SECONDS, ignoring=RedisError)


def _primary_and_replica(pair: list[Redis]) -> tuple[Redis, Redis]:
    def settled() -> tuple[Redis, Redis] | None:
        return next(((a, b) for a, b in (pair, pair[::-1]) if a.is_primary() and a.has_replicas(1)), None)

    return _wait_for(settled, "replication")


@contextlib.contextmanager
def killed_service_and_redis(folder: Path) -> Iterator[Scene]:
    with Redis(folder, *redis_servers.DURABLE) as redis:

        def restart(services: list[Service]) -> None:
            for process in (*services, redis):
                process.kill()
                time.sleep(0.3)
                process.start()

        yield Scene(redis.url, restart)


@contextlib.contextmanager
def sentinel_failover(folder: Path, wait_replicas: int = 1) -> Iterator[Scene]:
    with redis_servers.sentinel(folder) as (url, servers, sentinels):

        def fail_over(services: list[Service]) -> None:
            old, _ = _primary_and_replica(servers)
            _wait_for(lambda: sentinels[0].client.execute_command("SENTINEL", "FAILOVER", "main"), "a failover")
            _wait_for(lambda: not old.is_primary(), "the roles to swap")

        yield Scene(url, fail_over, wait_replicas, durable=bool(wait_replicas))


def sentinel_failover_without_waiting(folder: Path) -> contextlib.AbstractContextManager[Scene]:
    return sentinel_failover(folder, wait_replicas=0)


@contextlib.contextmanager
def lost_cluster_primary(folder: Path) -> Iterator[Scene]:
    with redis_servers.cluster(folder, replicas=1) as (url, nodes):

        def lose(services: list[Service]) -> None:
            primary, replica = _primary_and_replica([nodes[0], nodes[3]])
            primary.kill()
            _wait_for(replica.is_primary, "the replica's promotion")
            primary.start()

        yield Scene(url, lose, wait_replicas=1)


@contextlib.contextmanager
def network_partition(folder: Path) -> Iterator[Scene]:
    """One service is cut off, so its writes arrive after the other service has taken the same rounds."""
    with Redis(folder) as redis, TcpProxy(redis.port) as proxy:

        def partition(services: list[Service]) -> None:
            proxy.partitioned = True
            time.sleep(5)
            proxy.partitioned = False

        yield Scene(redis.url, partition, second_url=f"redis://127.0.0.1:{proxy.port}")


@contextlib.contextmanager
def slow_link(folder: Path) -> Iterator[Scene]:
    """The link slows until replies miss the store's timeout, although their writes are applied."""
    with Redis(folder) as redis, TcpProxy(redis.port) as proxy:

        def slow_down(services: list[Service]) -> None:
            for proxy.delay, seconds in ((0.05, 1), (0.4, 2), (1.1, 4), (0, 0)):
                time.sleep(seconds)

        yield Scene(f"redis://127.0.0.1:{proxy.port}", slow_down)


@contextlib.contextmanager
def failover_behind_one_address(folder: Path) -> Iterator[Scene]:
    with redis_servers.behind_one_address(folder) as managed:
        yield Scene(managed.url, lambda services: managed.fail_over())


@contextlib.contextmanager
def resharding(folder: Path) -> Iterator[Scene]:
    with redis_servers.cluster(folder) as (url, nodes):
        for node in nodes:  # redis-cli gives up if a busy node is taken for dead.
            node.client.config_set("cluster-node-timeout", 60_000)
        moves = itertools.pairwise(itertools.cycle(nodes))
        yield Scene(url, lambda services: redis_servers.reshard(*next(moves), slots=2000))


@contextlib.contextmanager
def full_redis(folder: Path) -> Iterator[Scene]:
    """At first the memory hovers around its limit, so that only some writes are refused. Then all are."""
    with Redis(folder) as redis:

        def fill(services: list[Service]) -> None:
            for limit in (redis.client.info("memory")["used_memory"] + 20_000, 1):
                redis.client.config_set("maxmemory", limit)
                time.sleep(2)
            redis.client.config_set("maxmemory", 0)

        yield Scene(redis.url, fill)


@contextlib.contextmanager
def full_disk(folder: Path) -> Iterator[Scene]:
    """A limit on the size of files stands for the disk. At first files cannot grow, and then no write works."""

    def fill(services: list[Service]) -> None:
        _, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        size = min((folder / name).stat().st_size for name in ("store.db", "store.db-wal"))
        for limit, seconds in ((size, 2), (0, 2), (unlimited, 0)):
            for service in services:
                resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (limit, unlimited))
            time.sleep(seconds)

    yield Scene(f"sqlite:///{folder}/store.db", fill)


@contextlib.contextmanager
def killed_client(folder: Path) -> Iterator[Scene]:
    with Redis(folder) as redis:
        numbers = client_numbers(1)
        yield Scene(redis.url, lambda services: kill_client_in_outage(services[0], folder / "spool", numbers))


@contextlib.contextmanager
def forked_clients(folder: Path) -> Iterator[Scene]:
    with Redis(folder) as redis:
        yield Scene(redis.url, lambda services: None, forks=4)


SCENES = {
    scene.__name__: scene
    for scene in (
        killed_service_and_redis,
        sentinel_failover,
        lost_cluster_primary,
        sentinel_failover_without_waiting,
        network_partition,
        slow_link,
        failover_behind_one_address,
        resharding,
        full_redis,
        full_disk,
        killed_client,
        forked_clients,
    )
}
