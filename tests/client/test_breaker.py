import logging
import time

import httpx
import pytest

from saucepan import (
    Client,
)
from tests.harness.clients import ROUNDS, Watched
from tests.harness.processes import wait_for
from tests.harness.tcp_proxy import TcpProxy


class Clock:
    """The client's clock, which moves only when the client sleeps or a request takes time."""

    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Link(Watched):
    """Requests of the `slow` methods take `seconds`, and time out if that is longer than they may take."""

    def __init__(self, clock):
        super().__init__()
        self.clock, self.slow, self.seconds = clock, ("GET", "POST"), float("inf")

    def handle_request(self, request):
        if request.method in self.slow:
            limit = request.extensions["timeout"]["read"]
            self.clock.sleep(min(limit, self.seconds))
            if self.seconds > limit:
                raise httpx.ReadTimeout("timed out")
        return super().handle_request(request)


TIMEOUT = 40


@pytest.fixture
def link(monkeypatch):
    clock = Clock()
    for module in ("backlog", "breaker", "connections", "endpoint"):
        monkeypatch.setattr(f"saucepan.client.{module}.time", clock)
    return Link(clock)


def timeouts_spent(client, link, rounds, between):
    spent = 0
    for _ in range(rounds):
        began = link.clock.now
        assert client.session().add_round(ROUNDS[0]).degraded
        spent += link.clock.now - began
        link.clock.sleep(between)
    return spent / TIMEOUT


@pytest.mark.parametrize("between", [0, 5, 3600])
def test_fifteen_rounds_cost_under_four_timeouts_however_far_apart_they_are(plain, link, between):
    client = Client(plain.url, transport=link, timeout=TIMEOUT)
    assert 1 <= timeouts_spent(client, link, 15, between) < 4
    link.seconds = 0
    link.clock.sleep(30)
    assert not client.session().add_round(ROUNDS[0]).degraded
    assert client.flush() == 0


def test_a_service_that_answers_probes_but_hangs_on_rounds_is_left_alone_too(plain, link):
    link.slow = ("POST",)
    assert timeouts_spent(Client(plain.url, transport=link, timeout=TIMEOUT), link, 15, 0) < 4


def test_a_link_that_is_too_slow_for_a_probe_is_used_again(plain, link):
    client = Client(plain.url, transport=link, timeout=TIMEOUT)
    timeouts_spent(client, link, 1, 0)
    link.seconds = TIMEOUT / 5
    for _ in range(16):
        verdict = client.session().add_round(ROUNDS[0])
        link.clock.sleep(30)
    assert not verdict.degraded


def test_rounds_in_a_real_partition_do_not_each_wait(plain, connect):
    with TcpProxy(plain.port) as proxy:
        client = connect(f"http://127.0.0.1:{proxy.port}", timeout=1)
        session = client.session(max_rounds=20, min_rounds=20)
        proxy.partitioned = True
        failures = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(logging.getLogger("saucepan.client"), "warning", lambda *args: failures.append(str(args[-1])))
            assert all(session.add_round(ROUNDS[0]).degraded for _ in range(15))
        assert sum("the next try is in" not in each for each in failures) < 8
        proxy.partitioned = False
        wait_for(lambda: client.flush() == 0, "the backlog to be sent")
        assert session.get().round == 15


def test_no_round_is_sent_before_retry_after_has_passed(nginx):
    with Client(nginx.url, timeout=0.9) as client, nginx.answering("pause"):
        began = time.monotonic()
        assert all(client.session().add_round(ROUNDS[0]).degraded for _ in range(10))
        assert len(wait_for(nginx.requests, "a request")) <= 1 + (time.monotonic() - began)
