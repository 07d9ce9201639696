import json

import httpx
import pytest

from saucepan import (
    AsyncClient,
    Client,
    Invalid,
)
from saucepan.client import backlog
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.nginx import REFUSALS
from tests.harness.processes import saucepan
from tests.harness.service import new_id, votes


def test_a_session_that_ended_in_an_outage_is_sent_with_a_later_one(plain, nginx):
    with Client(nginx.url, timeout=1.5) as client:
        with nginx.answering(502):
            ended = client.session("ended").add_round(votes(*"AAA"), final=True)
        assert (ended.action, ended.gate.failed[-1].check) == ("escalate", "unchecked")
        client.session().add_round(votes("A"))
        assert client.undelivered() == [] and client.flush() == 0
    assert plain.http.get("/v1/sessions/ended").json()["action"] == "stop"


def waiting_session(client, nginx, **settings):
    """Return a session whose second round was judged locally."""
    session = client.session(**settings)
    session.add_round(ROUNDS[0])
    with nginx.answering(502):
        assert session.add_round(ROUNDS[1]).degraded
    return session


def test_no_refusal_by_a_proxy_drops_a_waiting_session(plain, nginx, connect):
    client = connect(nginx.url, timeout=1)
    session = waiting_session(client, nginx)
    for status in (*REFUSALS, 200):
        with nginx.answering(status):
            client._state.endpoint.timeout = 0.2
            assert client.flush() == 1, status
    client._state.endpoint.timeout = 30
    assert client.flush() == 0
    assert plain.http.get(f"/v1/sessions/{session.id}").json()["round"] == 2


def test_the_services_refusal_of_a_key_does_not_drop_a_waiting_session(plain):
    problem = {"status": 401, "code": "unauthorized", "detail": "the key is unknown"}

    class RotatedKey(Watched):
        refusing = False

        def handle_request(self, request):
            if self.refusing:
                return httpx.Response(401, json=problem, headers={"Saucepan-Request-Id": "1"})
            return super().handle_request(request)

    with Client(plain.url, transport=(link := RotatedKey()), timeout=0.05) as client:
        link.down = True
        client.session().add_round(ROUNDS[0])
        link.refusing = True
        assert client.flush() == 1


def test_a_session_that_a_proxy_always_rejects_holds_up_no_other(plain, nginx):
    with Client(nginx.url, timeout=1.5, reduce=False) as client:
        assert client.session(large := new_id()).add_round(["word " * 20_000]).degraded
        with nginx.answering(502):
            client.session(small := new_id()).add_round(ROUNDS[0])
    assert plain.http.get(f"/v1/sessions/{small}").is_success
    assert [line["id"] for line in client.undelivered()] == [large]


def test_what_was_not_delivered_can_be_saved_and_replayed(plain, nginx, tmp_path):
    saved = []
    client = Client(nginx.url, timeout=1, on_undelivered=saved.append)
    session = waiting_session(client, nginx, max_rounds=4)
    with nginx.answering(404):
        client.close()
        client.close()
    assert saved == client.undelivered() and [line["id"] for line in saved] == [session.id]
    (log := tmp_path / "saved.jsonl").write_text(json.dumps(saved[0]))
    assert (result := saucepan("replay", log, "--url", plain.url)).returncode == 0, result.stderr
    with Client(plain.url) as later:
        assert [*map(numbers, later.session(session.id).get().rounds)] == unbroken(max_rounds=4)[:2]
        assert later.post_round(session.id, saved[0]["rounds"][1]).round == 2


def test_a_round_that_the_service_refuses_is_handed_over_and_not_sent_again(plain, nginx):
    saved = []
    with Client(nginx.url, timeout=1, on_undelivered=saved.append) as client:
        session = waiting_session(client, nginx)
        plain.post(session.id, 2, votes(*"CCC")).raise_for_status()
        assert client.flush() == 0
    ((_, second),) = (line["rounds"] for line in saved)
    assert [agent["answer"] for agent in second["agents"]] == [*"AAB"]


def test_a_full_backlog_hands_over_its_oldest_session_even_to_a_callback_that_fails(plain, monkeypatch):
    def save(line):
        saved.append(line["id"])
        raise OSError("the disk is full")

    monkeypatch.setattr(backlog, "MAX_SESSIONS", 2)
    saved, link = [], Watched()
    link.down = True
    client = Client(plain.url, transport=link, timeout=0.05, on_undelivered=save, spool=None)
    assert all(client.session(id).add_round(ROUNDS[0]).degraded for id in "abc")
    assert (saved, [line["id"] for line in client.undelivered()]) == (["a"], ["b", "c"])


def test_a_callback_that_would_never_be_awaited_is_refused():
    async def save(line): ...

    with pytest.raises(Invalid, match="plain function"):
        AsyncClient(on_undelivered=save)


def test_a_new_handle_for_each_round_loses_none_of_an_outage(plain, nginx):
    with Client(nginx.url, timeout=1) as client:
        client.session(id := new_id()).add_round(ROUNDS[0])
        with nginx.answering(502):
            for number in (2, 3):
                client.session(id).add_round(ROUNDS[number - 1], round=number)
    with Client(plain.url) as client:
        assert [*map(numbers, client.session(id).get().rounds)] == unbroken()
