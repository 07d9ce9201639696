import subprocess
import sys
import threading

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.harness.processes import environment, wait_for
from tests.harness.receiver import Receiver
from tests.harness.service import Service

PROGRAM = """
import asyncio, sys
from saucepan import AsyncClient, Client

Client(sys.argv[1], timeout=30).session("whole").add_round(["secret answer"] * 3)
asyncio.run(AsyncClient(sys.argv[1], timeout=30).session("alone").add_agent("a", "secret answer", expected=1))
"""


def received_spans(receiver):
    """Return each span that the receiver has, with its attributes, by its service's name and its session."""
    found = {}
    for call in receiver.calls_to("/v1/traces"):
        for resource in ExportTraceServiceRequest.FromString(call.body).resource_spans:
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                attributes = as_dict(span.attributes)
                name = as_dict(resource.resource.attributes)["service.name"]
                found[name, attributes["saucepan.session"]] = span, attributes
    return found


def as_dict(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def test_the_clients_and_the_services_spans_reach_an_otlp_receiver_as_one_trace(tmp_path):
    with Receiver(lambda path: (200, {})) as receiver:
        otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url, "OTEL_BSP_SCHEDULE_DELAY": 50}
        with Service(tmp_path, OTEL_SERVICE_NAME="service", **otel) as service:
            env = environment(OTEL_SERVICE_NAME="program", **otel)
            subprocess.run([sys.executable, "-c", PROGRAM, service.url], env=env, check=True, timeout=120)
            wait_for(lambda: len(received_spans(receiver)) == 4, "all four spans")
            stored = {id: service.http.get(f"/v1/sessions/{id}").json() for id in ("whole", "alone")}
    spans = received_spans(receiver)
    for id, operation in (("whole", "add_round"), ("alone", "add_agent")):
        (client, _), (server, _) = pair = spans["program", id], spans["service", id]
        assert (server.trace_id, server.parent_span_id) == (client.trace_id, client.span_id)
        assert (client.kind, server.kind) == (client.SPAN_KIND_CLIENT, server.SPAN_KIND_SERVER)
        for span, attributes in pair:
            assert span.name == f"saucepan {operation}"
            assert all(
                attributes[f"saucepan.{name}"] == stored[id][name] for name in ("action", "confidence", "support")
            )
    assert any(b"gen_ai.evaluation.result" in call.body for call in receiver.calls_to("/v1/logs"))
    assert not any(b"secret" in call.body for call in receiver.calls)


ONE_SPAN = """
from saucepan import Tracker, tracing
with tracing.client_span("add_round", "q") as span:
    span.record(Tracker().add_round(["A"] * 3))
"""


def run_one_span(receiver, prelude=""):
    env = environment(OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, OTEL_SERVICE_NAME="program")
    command = [sys.executable, "-c", prelude + ONE_SPAN]
    return subprocess.run(command, env=env, check=True, timeout=25, capture_output=True, text=True)


def test_an_sdk_with_no_public_logs_api_still_gets_spans_and_a_warning():
    older = "import sys, opentelemetry.sdk.trace; sys.modules['opentelemetry.sdk.logs'] = None"
    with Receiver(lambda path: (200, {})) as receiver:
        run = run_one_span(receiver, older)
    assert received_spans(receiver)["program", "q"][1]["saucepan.action"] == "stop"
    assert run.stderr.count("OpenTelemetry 1.46") == 1


@pytest.mark.slow
def test_a_program_does_not_wait_for_a_collector_that_never_answers():
    released = threading.Event()
    with Receiver(lambda path: released.wait(120) and (200, {})) as receiver:
        # With this timeout, an exit that waited for the exporter would outlast the run's own.
        run_one_span(receiver, "import os; os.environ['OTEL_EXPORTER_OTLP_TIMEOUT'] = '600'")
        released.set()
