"""A SQLite file and a Redis dump that each release wrote open whole, and their sessions carry on."""

import json

import pytest

from saucepan import Client
from tests.compatibility.release import OF_NEW_ROUNDS, assert_preserved, body
from tests.harness.service import votes

pytestmark = pytest.mark.slow

# Stored verdicts stay, but the gate route does not pass what a verdict would not accept today.
NEW_CHECKS = ("guessed", "min_rounds", "open_round", "labelled_wrong", "promise_withdrawn", "uncertified")


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def store(request):
    return request.param


@pytest.fixture(scope="module")
def unchanged(release, tmp_path_factory, store):
    """A service for tests that store nothing."""
    with release.upgraded_service(tmp_path_factory.mktemp("unchanged"), store) as service:
        yield service


@pytest.fixture(scope="module")
def changing(release, tmp_path_factory, store):
    """A service for tests that write, each to sessions of its own."""
    with release.upgraded_service(tmp_path_factory.mktemp("changing"), store) as service:
        yield service


def test_sessions_gates_and_profiles_read_as_they_did(release, unchanged, store):
    for path, reply in release.record[store]["reads"].items():
        now = body(unchanged.http.get(path))
        if path.endswith("/gate") and any(each["check"] in NEW_CHECKS for each in now["failed"]):
            now["failed"] = [each for each in now["failed"] if each["check"] not in NEW_CHECKS]
            now["passed"] = not now["failed"]
        assert_preserved(reply, now, path)


def test_each_filter_lists_the_same_sessions(release, unchanged, store):
    for query, ids in release.record[store]["lists"].items():
        page = body(unchanged.http.get(f"/v1/sessions?limit=500&{query}"))
        assert [each["session"] for each in page["sessions"]] == ids, query


def test_the_export_has_all_that_it_had(release, unchanged):
    lines = {line["id"]: line for line in map(json.loads, unchanged.http.get("/v1/export").content.splitlines())}
    assert_preserved({line["id"]: line for line in release.exported}, lines, "export")


def test_a_retry_of_each_stored_round_returns_its_first_verdict(release, unchanged, store):
    for id, session in release.sessions.items():
        for round, verdict in zip(session["rounds"], release.record[store]["verdicts"][id], strict=True):
            response = unchanged.http.post(f"/v1/sessions/{id}/rounds", json=round)
            assert_preserved(verdict, body(response), id)
            assert response.headers["Idempotent-Replayed"] == "true", id


@pytest.mark.parametrize("reduce", [True, False])
def test_the_client_resumes_each_session_by_retrying_its_last_round(release, unchanged, store, reduce):
    with Client(unchanged.url, timeout=60, reduce=reduce, on_unavailable="raise") as client:
        for id, session in release.sessions.items():
            last, stored = session["rounds"][-1], release.record[store]["verdicts"][id][-1]
            verdict = client.session(id).add_round(last["agents"], round=last["round"], final=last["final"])
            assert (verdict.votes, verdict.action) == (stored["votes"], stored["action"]), id


def test_other_answers_for_a_stored_round_are_still_a_conflict(release, unchanged):
    for id in ("choice-open", "misread-endings"):
        agents = [agent | {"answer": "E"} for agent in release.sessions[id]["rounds"][0]["agents"]]
        response = unchanged.post(id, 1, agents)
        assert (response.status_code, response.json().get("code")) == (409, "round_conflict"), id


def test_each_open_session_carries_on_as_it_would_have(release, changing, store):
    for id in (id for id, session in release.sessions.items() if session["next"]):
        verdict = body(changing.http.post(f"/v1/sessions/{id}/rounds", json=release.sessions[id]["next"]))
        assert_preserved(release.record["next"][id], verdict, id, ignoring=OF_NEW_ROUNDS)
        rounds = body(changing.http.get(f"/v1/sessions/{id}"))["rounds"]
        assert_preserved([*release.record[store]["verdicts"][id], verdict], rounds, id)


def test_an_unfinished_session_of_each_kind_is_retried_and_carries_on_to_stop(release, tmp_path, store):
    unfinished = {id: each for id, each in release.sessions.items() if each["next"] and not each["misread"]}
    stopped = set()
    with (
        release.upgraded_service(tmp_path, store) as service,
        Client(service.url, timeout=60, on_unavailable="raise") as client,
    ):
        for id, planned in unfinished.items():
            session = client.session(id)
            session.add_round(planned["rounds"][0]["agents"], round=1)
            verdict = session.add_round(planned["next"]["agents"])
            while not verdict.done:
                verdict = session.add_round(planned["next"]["agents"])
            if verdict.action == "stop":
                stopped.add(session.get().settings.answer_kind)
    assert stopped == {each["rounds"][0]["settings"].get("answer_kind", "auto") for each in unfinished.values()}


@pytest.mark.parametrize(
    ("kind", "gold"), [("auto", 42), ("choice", "b"), ("number", "1,250.50"), ("math", "1+2x+x^2"), ("text", "ZÜRICH")]
)
def test_a_new_outcome_is_matched_with_a_stored_answer(changing, kind, gold):
    id = f"{kind}-finished"
    for sent, is_wrong in (("D" if kind == "choice" else "987", True), (gold, False)):
        body(changing.http.put(f"/v1/sessions/{id}/outcome", json={"gold": sent}))
        failed = body(changing.http.get(f"/v1/sessions/{id}/gate"))["failed"]
        assert ("labelled_wrong" in [each["check"] for each in failed]) == is_wrong, sent
    labelled = body(changing.http.get(f"/v1/sessions?labelled=true&id_prefix={kind}"))["sessions"]
    assert id in [each["session"] for each in labelled]


def test_a_new_session_takes_the_latest_version_of_a_stored_profile(changing):
    changing.debate("AAB", id="new", profile="strict")
    settings = body(changing.http.get("/v1/sessions/new"))["settings"]
    assert (settings["profile_version"], settings["min_support"]) == (2, 0.9)


def test_a_stored_session_can_be_deleted_and_begun_again(changing):
    assert changing.http.delete("/v1/sessions/escalated").is_success
    assert body(changing.post("escalated", 1, votes(*"CCC")))["votes"] == {"C": 3}
