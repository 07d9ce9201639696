import socket

import httpx
import pytest

from saucepan import AsyncClient, Client, Conflict, Invalid, NotFound, Tracker, Unavailable
from tests.harness.profiles import calibrated
from tests.harness.service import Service, new_id, votes

ROUNDS = [votes(*answers, entropy=0.2 * place) for place, answers in enumerate(["ABC", "AAB", "AAA"], 1)]


def numbers(verdict):
    return (
        verdict.round,
        verdict.action,
        verdict.mu,
        verdict.v,
        verdict.support,
        verdict.probability,
        verdict.decision,
    )


def unbroken(**settings):
    tracker = Tracker(**settings)
    return [numbers(tracker.add_round(agents)) for agents in ROUNDS]


@pytest.fixture
def own(tmp_path):
    with Service(tmp_path) as service:
        yield service


@pytest.fixture
def silent():
    """A port that accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("reduce", [True, False])
def test_a_debate_outlives_a_killed_service_and_ends_with_the_same_numbers(own, reduce, caplog):
    with Client(own.url, timeout=1.5, reduce=reduce) as client:
        client.put_profile("p", calibrated(0.85))
        session = client.session(profile="p")
        verdicts = [session.add_round(ROUNDS[0])]
        own.kill()
        verdicts.append(session.add_round(ROUNDS[1]))
        own.start()
        verdicts.append(session.add_round(ROUNDS[2]))
        assert [verdict.degraded for verdict in verdicts] == [False, True, False]
        assert [*map(numbers, verdicts)] == [*map(numbers, session.get().rounds)] == unbroken(profile=calibrated(0.85))
    assert "judged locally" in caplog.text


@pytest.fixture
def raised(own):
    """A session whose second round raised, with the service back again."""
    with Client(own.url, timeout=1.5, on_unavailable="raise") as client:
        session = client.session()
        session.add_round(ROUNDS[0])
        own.kill()
        with pytest.raises(Unavailable):
            session.add_round(ROUNDS[1])
        own.start()
        yield session


def test_the_caller_can_choose_an_exception_and_try_the_round_again(raised):
    assert [numbers(raised.add_round(agents)) for agents in ROUNDS[1:]] == unbroken()[1:]


def test_a_caller_that_goes_on_after_an_exception_loses_no_round(raised):
    assert numbers(raised.add_round(ROUNDS[2])) == unbroken()[2]


def test_in_an_outage_a_new_session_has_its_profiles_budget_and_reaches_the_service_unfinished(own):
    with Client(own.url, timeout=1.5) as client:
        client.put_profile("long", {"max_rounds": 5})
        client.session(profile="long").add_round(ROUNDS[0])
        own.kill()
        session = client.session("left", profile="long")
        assert [session.add_round(votes(*"AAA")).action for _ in range(3)] == ["continue"] * 3
        own.start()
    assert own.http.get("/v1/sessions/left").json()["round"] == 3


def test_a_minimum_of_rounds_that_only_the_profile_allows_does_not_raise_in_an_outage(silent):
    with Client(silent, timeout=0.1) as client:
        assert client.session(profile="long", min_rounds=4).add_round(ROUNDS[0]).action == "continue"


def test_a_resumed_caller_does_not_judge_by_answers_that_were_kept_short(own):
    said = votes(*["word " * 300] * 3)
    with Client(own.url, timeout=1.5) as client:
        client.session("long").add_round(said)
        resumed = client.session("long")
        resumed.add_round(said, round=2)
        own.kill()
        assert resumed.add_round(said).gate.failed[-1].check == "unchecked"


def test_a_wrong_url_or_id_is_named(plain):
    with Client(f"{plain.url}/v1") as client:
        with pytest.raises(NotFound, match="no /v1"):
            client.session().add_round(ROUNDS[0])
        with pytest.raises(Invalid, match="must be a string"):
            client.session(17)


def test_rounds_that_the_service_lost_are_sent_again_even_by_a_resumed_caller(plain):
    with Client(plain.url) as client:
        client.session(id := new_id(), max_rounds=4).add_round(ROUNDS[0])
        resumed = client.session(id)
        resumed.add_round(ROUNDS[1], round=2)
        plain.http.delete(f"/v1/sessions/{id}")
        assert numbers(resumed.add_round(ROUNDS[2])) == unbroken(max_rounds=4)[2]
        plain.http.delete(f"/v1/sessions/{id}")
        assert resumed.set_outcome("A").round == 3


def test_a_gap_that_cannot_be_mended_is_never_renumbered(plain):
    with Client(plain.url) as client:
        verdict = client.session().add_round(votes(*"AAA"), round=2)
        assert (verdict.round, verdict.degraded, verdict.action) == (2, True, "continue")
    with Client(plain.url, on_unavailable="raise") as client, pytest.raises(Conflict):
        client.session().add_round(votes(*"AAA"), round=2)


def test_a_session_that_ended_in_an_outage_is_sent_with_a_later_one(own):
    own.kill()
    with Client(own.url, timeout=1.5) as client:
        ended = client.session("ended").add_round(votes(*"AAA"), final=True)
        assert (ended.action, ended.gate.failed[-1].check) == ("escalate", "unchecked")
        own.start()
        client.session().add_round(votes("A"))
        assert client.flush() == 0
    assert own.http.get("/v1/sessions/ended").json()["action"] == "stop"


@pytest.mark.anyio
async def test_a_silent_service_never_yields_a_stop_on_a_gate_that_was_not_seen(silent):
    with Client(silent, timeout=0.2) as client:
        session = client.session(min_probability=0.5)
        assert [session.add_round(votes(*"AAA")).action for _ in range(3)] == ["continue", "continue", "escalate"]
        with pytest.raises(Unavailable):
            session.gate()
    async with AsyncClient(silent, timeout=0.2) as awaited:
        verdict = await awaited.session().add_round(votes(*"AAA"))
        assert (verdict.degraded, verdict.gate.passed, verdict.warnings[-1].code) == (True, False, "degraded")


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
