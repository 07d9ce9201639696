import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from saucepan import (
    Client,
    Conflict,
    Invalid,
    NotFound,
    TooManyRequests,
    Unauthorized,
    Unavailable,
)
from saucepan.formats.http import retry_after
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.nginx import REFUSALS
from tests.harness.processes import wait_for
from tests.harness.service import new_id


def test_a_wrong_url_or_id_is_named(plain):
    with Client(f"{plain.url}/v1") as client:
        with pytest.raises(NotFound, match="no /v1"):
            client.session().add_round(ROUNDS[0])
        with pytest.raises(Invalid, match="must be a string"):
            client.session(17)


def test_a_lost_reply_is_retried_and_applies_once_but_a_profile_is_not_put_twice(plain):
    class LosesEveryOtherReply(httpx.HTTPTransport):
        writes = 0

        def handle_request(self, request):
            response = super().handle_request(request)
            self.writes += request.method != "GET"
            if request.method != "GET" and self.writes % 2:
                response.close()
                raise httpx.ReadError("lost")
            return response

    with Client(plain.url, transport=LosesEveryOtherReply()) as client:
        session = client.session()
        assert [numbers(session.add_round(agents)) for agents in ROUNDS] == unbroken()
        session.delete()
        with pytest.raises(Unavailable):
            client.put_profile(name := new_id(), {})
        assert client.profile(name).version == 1


@pytest.mark.parametrize("status", [*REFUSALS, 200])
def test_a_proxys_reply_is_an_outage_for_a_round(nginx, status):
    with Client(nginx.url, timeout=0.2) as client, Client(nginx.url, timeout=0.2, on_unavailable="raise") as raising:
        with nginx.answering(status):
            assert client.session().add_round(ROUNDS[0]).degraded
            with pytest.raises(Unavailable, match="Saucepan"):
                raising.session().add_round(ROUNDS[0])
        assert len(client.undelivered()) == 1


def test_other_methods_raise_a_proxys_refusal(nginx):
    with Client(nginx.url, timeout=0.5) as client:
        with nginx.answering(401), pytest.raises(Unauthorized, match="other than Saucepan"):
            client.profiles()
        with nginx.answering("pause"), pytest.raises(TooManyRequests) as refusal:
            client.profiles()
    assert refusal.value.retry_after == 1


def test_a_gateways_problem_is_not_taken_for_saucepans(plain):
    class Gateway(Watched):
        def handle_request(self, request):
            if request.method == "POST":
                return httpx.Response(404, json={"status": 404, "code": "not_found", "detail": "no upstream"})
            return super().handle_request(request)

    with Client(plain.url, transport=Gateway(), timeout=1) as client:
        assert client.session().add_round(ROUNDS[0]).degraded


def test_a_retry_waits_for_as_long_as_it_is_asked_to(nginx):
    with Client(nginx.url, timeout=30) as client, ThreadPoolExecutor() as pool:
        with nginx.answering("pause"):
            began, verdict = time.monotonic(), pool.submit(client.session().add_round, ROUNDS[0])
            wait_for(nginx.requests, "the first request")
        assert not verdict.result().degraded and time.monotonic() - began >= 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("0.5", 0.5), ("86400", 300), ("Thu, 01 Jan 2099 00:00:00 GMT", 300)]
    + [(unusable, 0) for unusable in ("Thu, 01 Jan 2015 00:00:00 GMT", "-3", "nan", "soon", "")],
)
def test_retry_after_is_a_number_or_a_date(header, seconds):
    assert (retry_after(httpx.Response(429, headers={"Retry-After": header}), 300) or 0) == seconds


def test_a_firewall_that_wants_a_user_agent_lets_the_client_through(nginx, connect):
    with httpx.Client(trust_env=False) as bare:
        assert bare.send(httpx.Request("GET", f"{nginx.url}/healthz")).status_code == 403
    client = connect(nginx.url)
    assert client.healthy() and not client.session().add_round(ROUNDS[0]).degraded


def test_extra_headers_go_with_every_request(plain):
    headers, link = {"X-Gateway-Key": "k", "user-agent": "mine/1"}, Watched()
    with Client(plain.url, headers=headers, transport=link) as client:
        client.session(id := new_id()).add_round(ROUNDS[0])
        assert client.ready() and list(client.export(id_prefix=id))
    assert {(each.headers["x-gateway-key"], each.headers["user-agent"]) for each in link.requests} == {("k", "mine/1")}


@pytest.mark.parametrize("headers", [{"X-Key": "a\r\nHost: b"}, {"X-Key": "é"}, {"X-Key": 1}, {"a b": "c"}])
def test_a_header_that_cannot_be_sent_is_refused_at_once(headers):
    with pytest.raises(Invalid, match="header"):
        Client(headers=headers)


@pytest.mark.parametrize("other", [{"session": "another"}, {"round": 7}])
def test_a_reply_about_another_session_or_round_is_never_returned(plain, other):
    def mix_up(request, body):
        if "votes" in body and mixed_up:
            mixed_up.pop()
            body |= other | {"answer": "theirs"}

    with Client(plain.url, transport=Watched(mix_up), timeout=30) as client:
        session = client.session()
        for call in (
            lambda: session.add_round(ROUNDS[2]),
            lambda: client.post_round(session.id, json.dumps({"round": 2, "agents": ROUNDS[2]}).encode()),
            lambda: session.add_agent("a", {"answer": "A"}, round=3, expected=1),
            lambda: session.wait(3),
        ):
            mixed_up = [True]
            assert call().answer == "A" and not mixed_up


def test_the_services_refusals_are_known_behind_a_gateway_that_removes_its_header(plain):
    class Gateway(httpx.HTTPTransport):
        def handle_request(self, request):
            del (response := super().handle_request(request)).headers["saucepan-request-id"]
            return response

    with Client(plain.url, transport=Gateway()) as client:
        with pytest.raises(Invalid, match="profile"):
            client.session(profile="missing").add_round(ROUNDS[0])
        (session := client.session()).add_agent("a", "A", expected=1)
        with pytest.raises(Conflict):
            session.add_round(ROUNDS[1], round=1)
        session.delete()


def test_a_urls_password_is_sent_as_basic_authentication_and_is_never_logged(plain, caplog):
    caplog.set_level("DEBUG")
    with Client(plain.url.replace("//", "//ada:planted%21@"), transport=(link := Watched())) as client:
        assert client.healthy()
    assert link.requests[0].headers["authorization"] == "Basic YWRhOnBsYW50ZWQh"
    assert "/healthz" in caplog.text and "planted" not in caplog.text
