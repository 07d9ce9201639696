import asyncio
import multiprocessing
import os

import httpx
import pytest

from saucepan import (
    AsyncClient,
    Client,
)
from tests.harness.clients import ROUNDS
from tests.harness.service import new_id, votes

# The parent has threads, as a preloaded server's may.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_children(work, count):
    """Run `work` in forked processes at the same time, and return what each returned."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    children = [context.Process(target=lambda: results.put(work()), daemon=True) for _ in range(count)]
    for child in children:
        child.start()
    try:
        return [results.get(timeout=60) for _ in children]
    finally:
        for child in children:
            child.kill()
            child.join()


@pytest.fixture
def ports(monkeypatch):
    """The local port of the connection that each reply came on."""
    seen, build = [], httpx.Response.__init__

    def recording(self, *args, **kwargs):
        build(self, *args, **kwargs)
        seen.append(self.extensions["network_stream"].get_extra_info("client_addr")[1])

    monkeypatch.setattr(httpx.Response, "__init__", recording)
    return seen


@pytest.mark.parametrize("transport", [lambda: None, httpx.HTTPTransport])
def test_children_use_no_connection_of_their_parent(plain, ports, transport):
    def debates():
        ports.clear()
        answers = [client.session().add_round(votes(str(os.getpid()))).answer for _ in range(10)]
        client.close()
        return answers == [str(os.getpid())] * 10, set(ports)

    with Client(plain.url, timeout=30, on_unavailable="raise", transport=transport()) as client:
        client.session().add_round(ROUNDS[0])
        parents = set(ports)
        for own_verdicts, used in in_children(debates, 3):
            assert own_verdicts and used.isdisjoint(parents)
        assert client.session().add_round(ROUNDS[0]).round == 1


@pytest.mark.parametrize("transport", [lambda: None, httpx.AsyncHTTPTransport])
def test_a_child_runs_an_inherited_async_client_on_its_own_loop(plain, ports, transport):
    def debate():
        ports.clear()
        return asyncio.run(client.session().add_round(ROUNDS[2])).action, set(ports)

    client = AsyncClient(plain.url, timeout=10, on_unavailable="raise", transport=transport())
    with asyncio.Runner() as runner:
        runner.run(client.ready())
        parents = set(ports)
        ((action, used),) = in_children(debate, 1)
        assert action == "stop" and used.isdisjoint(parents)
        assert runner.run(client.ready())
        runner.run(client.aclose())


def test_the_backlog_from_before_a_fork_is_the_parents_alone(plain, nginx):
    def child():
        inherited = client.undelivered()
        client.close()
        return inherited

    with Client(nginx.url, timeout=1) as client:
        with nginx.answering(502):
            client.session(id := new_id()).add_round(ROUNDS[0])
        assert in_children(child, 1) == [[]]
        assert plain.http.get(f"/v1/sessions/{id}").status_code == 404
    assert plain.http.get(f"/v1/sessions/{id}").is_success
