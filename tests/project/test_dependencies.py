"""One pass through every dependency. `make test-oldest` runs this with the oldest versions that we allow."""

import json

import pytest

from saucepan import Client
from tests.harness import bodies
from tests.harness.processes import saucepan, wait_for
from tests.harness.receiver import Receiver
from tests.harness.service import Service, votes
from tests.harness.shared import ROOT

LOG = ROOT / "examples/debates.jsonl.gz"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", "serve", "debate", "labels"])
def test_help_is_shown(command):
    run = saucepan(*command.split(), "--help")
    assert run.returncode == 0 and "Usage" in run.stdout, run.stderr


@pytest.mark.slow
def test_a_log_is_evaluated_and_calibrated(tmp_path):
    assert saucepan("evaluate", LOG, "--report", tmp_path / "report.html").returncode == 0
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
    assert "Certified" in saucepan("calibrate", LOG, "--target-error", 0.4, "--out", tmp_path / "profile.json").stderr


@pytest.mark.slow
def test_the_service_takes_every_kind_of_work(tmp_path, redis):
    receiver = Receiver()
    variables = {
        "SAUCEPAN_WEBHOOKS": json.dumps([receiver.entry("/hook")]),
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_BSP_SCHEDULE_DELAY": 100,
    }
    with receiver, Service(tmp_path, redis.url, "--workers", 2, **variables) as service:
        assert service.post_bytes("large", bodies.round_body(200)).json()["answer"] == "42"
        with Client(service.url, timeout=60, on_unavailable="raise") as client:
            verdict = client.session("math", answer_kind="math").add_round(votes("(x+1)^2", "x^2+2x+1"))
            assert verdict.agreement == 1
            assert client.session(answer_pattern=r"<(\w+)>").add_round(["<a>", "So <a>."]).agreement == 1
        assert service.http.get("/v1/sessions/math/rounds/2", params={"wait": 0.1}).status_code == 404
        assert service.http.get("/v1/sessions", params={"limt": 1}).json()["pointer"] == "/limt"
        for path in ("/", "/review", "/sessions/math", "/profiles/default", "/openapi.json", "/v1/export"):
            assert service.http.get(path).status_code == 200, path
        assert service.metric("saucepan_rounds_total") == 3
        wait_for(lambda: receiver.calls_to("/hook", "math") and receiver.calls_to("/v1/traces"), "an event and a span")
