"""The whole loop, on Redis with two workers, through HTTP alone."""

import itertools
import os
import signal
from pathlib import Path

import httpx
import pytest

from saucepan.core.digests import hash_fraction
from tests.harness.processes import wait_for
from tests.harness.promises import Traffic, codes
from tests.harness.service import Service


def children(pid):
    return [
        int(each) for task in Path(f"/proc/{pid}/task").iterdir() for each in (task / "children").read_text().split()
    ]


def fitting_workers(service):
    """The service's workers that have a fit running."""
    return [
        worker
        for worker in children(service.popen.pid)
        for child in children(worker)
        if b"checkpoint_child" in Path(f"/proc/{child}/cmdline").read_bytes()
    ]


class Sampled(Traffic):
    """Half of the sessions are audited, and the test picks its ids to know which."""

    ids = (f"s{number}" for number in itertools.count())

    def post(self, answers="AAA", audited=True):
        return super().post(answers, id=next(id for id in self.ids if (hash_fraction("audit", id) < 0.5) == audited))


@pytest.mark.slow
def test_collecting_holding_broken_and_holding_again(tmp_path, redis):
    with Service(tmp_path, redis.url, "--workers", 2, "--log-level", "warning") as service:
        traffic = Sampled(service, "support", audit_rate=0.5, min_support=0.6)
        first = traffic.post(audited=False)
        assert (first["action"], codes(first)) == ("escalate", ["uncertified"])
        traffic.labelled(249)
        traffic.label(first)
        traffic.label(traffic.post(), source="model")
        traffic.wait(state="collecting", labels=249, labels_needed=1)

        traffic.label(traffic.post())
        (worker,) = wait_for(lambda: fitting_workers(service), "a fit", ignoring=OSError)
        os.kill(worker, signal.SIGKILL)
        wait_for(traffic.promise, "another worker", ignoring=httpx.TransportError)
        traffic.wait(state="holding", labels=250, certified_version=2, next_checkpoint=500)
        assert traffic.stored()["version"] == 2
        accepted, doubted = traffic.post(audited=False), traffic.post("AAB", audited=False)
        assert (accepted["action"], codes(accepted), doubted["action"]) == ("stop", [], "escalate")

        for _ in range(15):
            traffic.label(traffic.post(audited=False), "B")
            traffic.label(traffic.post(), "B", source="model")
        traffic.label(traffic.post())
        traffic.wait(state="holding", labels=251, checked=1, wrong=0, unlabelled=15)

        # Each wrong answer adds ln 2 to the CUSUM, so the ninth takes it past 6.
        traffic.labelled(50)
        for _ in range(8):
            traffic.label(traffic.post(), "B")
        traffic.wait(state="holding", wrong=8)
        traffic.label(traffic.post(), "B")
        traffic.wait(10, state="broken", wrong=9, checked=50, labels=0)
        withdrawn = traffic.stored()
        assert (withdrawn["version"], withdrawn["min_support"], "calibration" in withdrawn) == (3, 0.6, False)
        for _ in range(10):
            verdict = traffic.post(audited=False)
            assert (verdict["action"], codes(verdict)) == ("escalate", ["promise_broken"])
        wait_for(lambda: service.metric("saucepan_promise_state", profile="support", state="broken") == 1, "the metric")

        traffic.labelled(250)
        traffic.wait(state="holding", labels=250, certified_version=4, wrong=0)
        again = traffic.post(audited=False)
        assert (again["action"], codes(again)) == ("stop", [])
        assert [event["state"] for event in traffic.events()] == ["collecting", "holding", "broken", "holding"]
