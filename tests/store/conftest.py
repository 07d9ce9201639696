"""A test that takes `store` runs on every kind of store. The servers are shared, so each test has its own tenant.

The single Redis allows only the ACL that docs/redis.md gives. Sentinel and Cluster use TLS and passwords.
"""

import contextlib
import functools

import pytest

from saucepan import Unavailable
from saucepan.store import open_store
from tests.harness import redis_servers
from tests.harness.service import new_id
from tests.harness.shared import program


@pytest.fixture(scope="session")
def start_store(tmp_path_factory):
    """Return a function that starts a kind of store once, and gives its URL and the replicas to wait for."""
    folder = tmp_path_factory.mktemp("stores")
    with contextlib.ExitStack() as stack:

        @functools.cache
        def start(kind):
            if kind == "sqlite":
                return f"sqlite:///{folder}/store.db", 0
            program("redis-server")
            if kind == "redis":
                server = stack.enter_context(redis_servers.Redis(folder))
                return redis_servers.with_acl(redis_servers.documented_acl(), server) + "/3", 0
            program("openssl")
            tls = redis_servers.certificate(home := tmp_path_factory.mktemp(kind))
            if kind == "sentinel":
                return stack.enter_context(redis_servers.sentinel(home, tls))[0], 1
            return stack.enter_context(redis_servers.cluster(home, tls))[0], 0

        yield start


@pytest.fixture
async def connect():
    """Return a function like `open_store`, whose stores are closed after the test."""
    opened = []

    def open_and_remember(url, wait_replicas=0):
        opened.append(open_store(url, wait_replicas=wait_replicas))
        return opened[-1]

    yield open_and_remember
    for each in opened:
        await each.close()


@pytest.fixture(params=["sqlite", "redis", "sentinel", "cluster"])
def location(request, start_store):
    return start_store(request.param)


async def connected(store):
    """On a busy machine, the first TLS handshakes can take longer than a store waits."""
    for _ in range(10):
        with contextlib.suppress(Unavailable):
            await store.ping()
            break
    return store


@pytest.fixture
async def store(connect, location):
    return await connected(connect(*location))


@pytest.fixture
async def other_worker(connect, location):
    return await connected(connect(*location))


@pytest.fixture
def tenant():
    return new_id()
