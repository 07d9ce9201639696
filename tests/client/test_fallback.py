import json

import pytest

from saucepan import (
    AsyncClient,
    Client,
    Tracker,
    Unavailable,
)
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.model_server import completion
from tests.harness.profiles import calibrated
from tests.harness.service import Service, new_id, votes


@pytest.mark.slow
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


def test_in_an_outage_a_new_session_has_its_profiles_budget_and_reaches_the_service_unfinished(plain, nginx):
    with Client(nginx.url, timeout=1.5) as client:
        client.put_profile("long", {"max_rounds": 5})
        client.session(profile="long").add_round(ROUNDS[0])
        session = client.session("left", profile="long")
        with nginx.answering(502):
            assert [session.add_round(votes(*"AAA")).action for _ in range(3)] == ["continue"] * 3
    assert plain.http.get("/v1/sessions/left").json()["round"] == 3


def test_a_minimum_of_rounds_that_only_the_profile_allows_does_not_raise_in_an_outage(silent):
    with Client(silent, timeout=0.1) as client:
        assert client.session(profile="long", min_rounds=4).add_round(ROUNDS[0]).action == "continue"


def test_a_resumed_caller_does_not_judge_by_answers_that_were_kept_short(nginx):
    said = votes(*["word " * 300] * 3)
    with Client(nginx.url, timeout=1.5) as client:
        client.session("long").add_round(said)
        resumed = client.session("long")
        resumed.add_round(said, round=2)
        with nginx.answering(502):
            assert resumed.add_round(said).gate.failed[-1].check == "unchecked"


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


def after_an_outage_begins(url, first, second, edit=None, **settings):
    """Return the local verdict on the second round of a session whose first round reached the service."""
    client = Client(url, transport=(link := Watched(edit)), timeout=30)
    (session := client.session(**settings)).add_round(first)
    link.down, client._state.endpoint.timeout = True, 0.05
    return session.add_round(second)


def test_declared_answers_are_judged_locally_as_the_service_would(plain):
    settings = {"answer_kind": "json", "answer_fields": ["dose"], "tolerance": 0.1}
    rounds = [
        [json.dumps({"dose": dose, "why": why}) for why, dose in enumerate(doses)]
        for doses in ([1, 2, 3], [2, 2.05, 2])
    ]
    local, tracker = after_an_outage_begins(plain.url, *rounds, **settings), Tracker(**settings)
    expected = [tracker.add_round(agents) for agents in rounds][-1]
    assert local.degraded and (numbers(local), local.fields) == (numbers(expected), {"dose": 1})


def test_a_client_that_does_not_get_the_services_earlier_result_never_says_stop(plain):
    def stricter(request, body):
        if "gate" in body:
            body["gate"]["failed"].append({"check": "min_conviction", "value": 0.1, "minimum": 0.9})

    assert after_an_outage_begins(plain.url, ROUNDS[1], ROUNDS[2]).action == "stop"
    assert after_an_outage_begins(plain.url, ROUNDS[1], ROUNDS[2], stricter).gate.failed[-1].check == "unchecked"


@pytest.mark.slow
def test_under_the_model_matcher_a_local_verdict_never_says_stop(models, tmp_path):
    models.intercept = lambda request: (200, completion("different"), {})
    rounds = ["Paris", "Rome", "Paris"], ["Paris"] * 3
    with Service(tmp_path, SAUCEPAN_MATCHER_URL=models.url, SAUCEPAN_MATCHER_MODEL="m") as service:
        local = after_an_outage_begins(service.url, *rounds, answer_kind="meaning", matcher="model")
        assert local.action == "continue" and "only the service has the model" in local.warnings[-1].message
        assert after_an_outage_begins(service.url, *rounds, answer_kind="meaning").action == "stop"


def test_a_profile_that_is_still_collecting_is_judged_locally_as_the_service_would(plain, client):
    profile = {"target_error": 0.1, "audit_rate": 1e-9}
    client.put_profile(name := new_id(), profile)
    local, session = after_an_outage_begins(plain.url, *ROUNDS[1:], profile=name), client.session(profile=name)
    served = [session.add_round(agents) for agents in ROUNDS[1:]][-1]
    assert (numbers(local), local.gate, local.warnings[:-1]) == (numbers(served), served.gate, served.warnings)


def test_under_a_target_no_local_verdict_stops_since_the_certificate_may_have_been_withdrawn(plain, client):
    gate = {"min_probability": 0.85, "min_rounds": 1, "max_rounds": 3, "debates": 900, "accepted": 500, "wrong": 9}
    profile = calibrated(0.85) | {"target_error": 0.1, "audit_rate": 0}
    profile["calibration"]["certificate"] = gate | {"target_error": 0.1, "confidence": 0.9}
    client.put_profile(name := new_id(), profile)
    rounds, session = (votes(*"AAB"), votes(*"AAA"), votes(*"AAA")), client.session(profile=name)
    served = [session.add_round(agents) for agents in rounds]
    stops_in = served[-1].decision.round
    assert served[-1].decision.action == "stop" and stops_in > 1
    local = after_an_outage_begins(plain.url, *rounds[:stops_in], profile=name)
    assert local.action != "stop" and "promise holds" in local.warnings[-1].message
