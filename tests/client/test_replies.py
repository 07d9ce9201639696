import pytest

from saucepan import (
    Client,
    Conflict,
)
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.profiles import calibrated
from tests.harness.service import new_id, votes


def add_fields(request, value):
    """Add a field to the reply and to each of its objects that has fixed fields."""
    if isinstance(value, dict):
        for name, member in value.items():
            if name not in ("votes", "weights", "metadata", "evidence", "data"):
                add_fields(request, member)
        value["added_later"] = {"x": [1]}
    elif isinstance(value, list):
        for member in value:
            add_fields(request, member)


def editing_profiles(edit):
    return Watched(lambda request, body: edit(body) if "/profiles/" in request.url.path else None)


def test_unknown_fields_are_ignored_in_every_reply(plain, client):
    profile = client.put_profile(name := new_id(), calibrated(0.85) | {"filter": {"q": 0.1}})
    with Client(plain.url, transport=Watched(add_fields), timeout=30) as older:
        assert older.profile(name) == profile and profile in older.profiles()
        session = older.session(profile=name)
        assert [numbers(session.add_round(agents)) for agents in ROUNDS] == unbroken(profile=calibrated(0.85))
        assert session.set_outcome("A") == client.session(session.id).get() == older.sessions(profile=name).sessions[0]
        assert session.gate() == client.session(session.id).gate()
        with pytest.raises(Conflict) as conflict:
            older.session(session.id).add_round(ROUNDS[2], round=1)
        assert conflict.value.verdict.round == 1


def test_unknown_values_in_a_verdict_are_kept(plain):
    def rename(request, body):
        if "votes" in body:
            body["reason"] = body["gate"]["failed"][0]["check"] = body["agents"][0]["entropy_source"] = "new"

    with Client(plain.url, transport=Watched(rename), timeout=30) as older:
        verdict = older.session().add_round(ROUNDS[0])
    assert (verdict.reason, verdict.gate.failed[0].check, verdict.agents[0].entropy_source) == ("new",) * 3
    assert not verdict.degraded


@pytest.mark.parametrize(
    ("edit", "stops"),
    [
        (lambda profile: profile.update(updated_by="someone"), True),
        (lambda profile: profile.update(answer_kind="graph"), False),
        (lambda profile: profile.update(protocol="auction"), False),
        (lambda profile: profile["calibration"].update(format=9), False),
        (lambda profile: profile["calibration"].update(isotonic=[0, 1]), False),
        (lambda profile: profile["calibration"]["curves"][0]["weights"].update(telepathy=1), False),
        (lambda profile: profile.update(calibration={"format": 9, "trees": []}), False),
    ],
)
def test_what_the_client_cannot_apply_it_does_not_judge_locally(plain, client, edit, stops):
    client.put_profile(name := new_id(), calibrated(0.5))
    with Client(plain.url, transport=(link := editing_profiles(edit)), timeout=30) as older:
        assert older.profile(name).name == name
        session = older.session(profile=name)
        assert not session.add_round(ROUNDS[0]).degraded
        link.down, older._state.endpoint.timeout = True, 0.05
        local = session.add_round(votes(*"AAA"))
    assert local.degraded and (local.action == "stop") == stops
    assert stops or "too old to know" in local.warnings[-1].message


def test_under_an_unknown_answer_kind_the_service_reads_the_responses(plain):
    with Client(plain.url, transport=(link := editing_profiles(lambda p: p.update(answer_kind="graph")))) as older:
        assert older.session().add_round(["I would say that the answer is B."]).answer == "B"
    assert b"I would say" in link.requests[-1].content
