import json
import threading

import pytest
from standardwebhooks import Webhook

from tests.harness.processes import wait_for
from tests.harness.receiver import SECRET, Receiver
from tests.harness.service import Service, new_id, votes

KEYS = "default:admin:k,beta:admin:k-beta"


@pytest.fixture(scope="module")
def receiver():
    released = threading.Event()

    def reply(path):
        if path == "/hangs":
            released.wait(30)
        return {"/moved": (307, {"Location": "/elsewhere"}), "/broken": (500, {})}.get(path, (204, {}))

    with Receiver(reply) as server:
        yield server
        released.set()


@pytest.fixture(scope="module")
def service(folder, store_url, receiver):
    entries = [
        *map(receiver.entry, ["/hangs", "/moved", "/broken", "/all"]),
        receiver.entry("/escalations", types=["session.decided"], actions=["escalate"]),
        receiver.entry("/slack", format="slack", actions=["escalate"]),
        receiver.entry("/beta", tenant="beta"),
    ]
    variables = {"SAUCEPAN_WEBHOOKS": json.dumps(entries), "SAUCEPAN_API_KEYS": KEYS, "SAUCEPAN_METRICS_KEY": "k"}
    with Service(folder, store_url, "--public-url", "https://pan.example/", **variables) as running:
        running.http.headers["Authorization"] = "Bearer k"
        yield running


def test_a_delivery_is_the_feeds_event_and_is_signed(service, receiver):
    id = service.debate("AAA", metadata={"ticket": "é"})
    (call,) = wait_for(lambda: receiver.calls_to("/all", id), "the delivery")
    event = Webhook(SECRET).verify(call.body, call.headers)
    assert event in service.http.get("/v1/events").json()["events"]
    assert (call.headers["webhook-id"], event["data"]["metadata"]) == (event["id"], {"ticket": "é"})
    assert not receiver.calls_to("/hangs", id), "a receiver that hangs held up another"


def test_a_receiver_gets_only_its_tenant_types_and_actions(service, receiver):
    accepted, escalated = service.debate("AAA"), service.debate("ABC", max_rounds=1)
    service.http.put(f"/v1/sessions/{escalated}/outcome", json={"gold": "A"}).raise_for_status()
    service.post(theirs := new_id(), 1, votes(*"AAA"), {"Authorization": "Bearer k-beta"}).raise_for_status()
    wait_for(lambda: len(receiver.calls_to("/all", escalated)) == 2 and receiver.calls_to("/beta", theirs), "events")
    backlog = lambda: service.metric("saucepan_webhook_backlog_events", receiver="escalations")  # noqa: E731
    wait_for(lambda: receiver.calls_to("/escalations", escalated) and not backlog(), "the escalation")
    assert [call.json["type"] for call in receiver.calls_to("/escalations", escalated)] == ["session.decided"]
    assert not receiver.calls_to("/escalations", accepted) + receiver.calls_to("/all", theirs)
    assert not receiver.calls_to("/beta", accepted)


@pytest.mark.slow
def test_a_failure_is_retried_and_counted_and_a_redirect_is_not_followed(service, receiver):
    id = service.debate("AAA")
    wait_for(lambda: all(len(receiver.calls_to(path, id)) >= 2 for path in ("/broken", "/moved")), "the retries")
    first, second, *_ = receiver.calls_to("/broken", id)
    assert first.headers["webhook-id"] == second.headers["webhook-id"] and second.at - first.at > 2
    assert not receiver.calls_to("/elsewhere")
    assert service.metric("saucepan_webhook_attempts_total", receiver="broken", result="failed") >= 2
    wait_for(lambda: service.metric("saucepan_webhook_backlog_age_seconds", receiver="broken") > 2, "the backlog")
    assert receiver.url not in service.log.read_text()


def test_a_slack_message_links_to_review_and_mentions_nobody(service, receiver):
    answers = ["<!channel> & @here <http://a.example|b>", "x", "y"]
    service.post(id := new_id(), 1, votes(*answers), final=True, settings={"answer_kind": "text"}).raise_for_status()
    (call,) = wait_for(lambda: receiver.calls_to("/slack", id), "the message")
    text = call.json["text"]
    assert f"<https://pan.example/sessions/{id}|" in text and "<https://pan.example/review|" in text
    assert "was escalated" in text and "&lt;!channel&gt; &amp; @\u200bhere &lt;http" in text
    assert not any(raw in call.body for raw in (b"<!channel", b"@here", b"<http://a"))


@pytest.mark.slow
def test_a_delivery_survives_a_killed_service(tmp_path, store_url):
    receiver = Receiver(lambda path: (503, {}))
    with receiver, Service(tmp_path, store_url, SAUCEPAN_WEBHOOKS=json.dumps([receiver.entry("/later")])) as service:
        id = service.debate("AAA")
        wait_for(lambda: service.metric("saucepan_webhook_attempts_total", result="failed"), "the first attempt")
        service.kill()
        receiver.reply = lambda path: (200, {})
        service.start()
        wait_for(lambda: receiver.calls_to("/later", id)[-1].status == 200, "the retry")
