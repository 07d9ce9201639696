import json
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.harness.processes import saucepan
from tests.harness.profiles import calibrated
from tests.harness.service import Service, new_id, votes
from tests.harness.shared import assert_matches, data, raw_debates


@pytest.mark.slow
def test_a_real_log_replayed_twice_gives_the_expected_verdicts(service):
    for _ in range(2):
        replayed = saucepan("replay", data("debates/smollm2-raw.jsonl.gz"), "--url", service.url)
        assert "Replayed 40 debates and 120 rounds" in replayed.stdout and "40/40" in replayed.stderr
    for debate, expected in raw_debates():
        session = service.http.get(f"/v1/sessions/{debate['id']}").json()
        scored = service.http.post("/v1/score", json=debate).json()
        assert session["outcome"]["gold"] == debate["gold"]
        for stored, at_once, wanted in zip(session["rounds"], scored["rounds"], expected, strict=True):
            assert_matches(stored, wanted)
            assert_matches(at_once, wanted)


def test_a_repeat_gets_the_first_verdict_even_after_later_rounds(service):
    first = service.post(id := new_id(), 1, votes(*"AAB"), settings={"max_rounds": 4})
    service.post(id, 2, votes(*"AAA"))
    again = service.post(id, 1, votes("(a)", "A", "b", entropy=0.3 + 1e-10))
    assert (again.json(), again.headers["idempotent-replayed"]) == (first.json(), "true")
    assert "idempotent-replayed" not in first.headers


@pytest.mark.parametrize(
    ("round", "agents", "fields", "code"),
    [
        (1, votes(*"ABA"), {}, "round_conflict"),
        (1, votes(*"AA"), {}, "round_conflict"),
        (1, votes(*"AAB", entropy=0.3001), {}, "round_conflict"),
        (1, votes(*"AAB"), {"final": True}, "round_conflict"),
        (3, votes(*"AAB"), {}, "round_gap"),
        (3, votes(*"AAB"), {"settings": {"max_rounds": 3}}, "settings_conflict"),
        (1, votes(*"ABC"), {"settings": {"filter": {"q": 1}}}, "settings_conflict"),
    ],
)
def test_a_round_out_of_turn_is_a_409(service, round, agents, fields, code):
    stored = service.post(id := new_id(), 1, votes(*"AAB"), settings={"max_rounds": 4}).json()
    response = service.post(id, round, agents, **fields)
    problem = response.json()
    assert (response.status_code, problem["code"], problem["expected_round"]) == (409, code, 2)
    assert problem.get("verdict") == (stored if code == "round_conflict" else None)


def test_an_unknown_session_expects_round_1(service):
    assert service.post(new_id(), 2, votes("A")).json()["expected_round"] == 1


def test_later_rounds_may_repeat_the_effective_settings(service):
    settings = service.http.get(f"/v1/sessions/{(id := service.debate('AAB', protocol='dylan'))}").json()["settings"]
    assert service.post(id, 2, votes(*"AAA"), settings=settings).status_code == 200
    assert service.post(id, 3, votes(*"AAA"), settings={"min_support": 0.7, "filter": {"q": 0.001}}).status_code == 200


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"round": 0}, "/round"),
        ({"round": 101}, "/round"),
        ({"finale": True}, "/finale"),
        ({"a/b~": 1}, "/a~1b~0"),
        ({"agents": []}, "/agents"),
        ({"agents": votes(*"A" * 65)}, "/agents"),
        ({"agents": [{"answer": "A", "entropy": -1}]}, "/agents/0/entropy"),
        ({"agents": [{"answer": "A", "entropy": math.nan}]}, "/agents/0/entropy"),
        ({"agents": [{"answer": math.nan}]}, "/agents/0/answer"),
        ({"agents": [{"agent": "a"}, {"agent": "a"}]}, "/agents/1/agent"),
        ({"agents": [{}, {"response": {"hello": 1}}]}, "/agents/1/response"),
        ({"settings": {"min_suport": 1}}, "/settings/min_suport"),
        ({"settings": {"profile": "missing"}}, "/settings/profile"),
        ({"settings": {"profile": "default\n"}}, "/settings/profile"),
        ({"settings": {"metadata": {"a": "x" * 4096}}}, "/settings/metadata"),
        ({"settings": {"metadata": {"a": math.inf}}}, "/settings/metadata"),
    ],
)
def test_a_bad_request_names_the_field_and_changes_nothing(service, change, pointer):
    response = service.post_bytes(id := new_id(), json.dumps({"round": 1, "agents": votes("A")} | change))
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert response.json()["pointer"] == pointer
    assert service.http.get(f"/v1/sessions/{id}").status_code == 404


@pytest.mark.parametrize("id", ["a%20b", "x" * 129, "a%7Bb%7D", "a%0A"])
def test_a_bad_id_is_refused(service, id):
    assert service.post(id, 1, votes("A")).status_code == 422


def test_numbers_keep_digits_that_a_float_would_lose(service):
    body = '{"round": 1, "agents": [{"answer": 0.10000000000000000001}, {"answer": 0.1}, {"answer": "1e-1"}]}'
    assert service.post_bytes(new_id(), body).json()["votes"] == {"0.10000000000000000001": 1, "0.1": 2}


def test_polling_honours_the_etag(service):
    path = f"/v1/sessions/{(id := service.debate('AAB'))}"
    held = {"If-None-Match": service.http.get(path).headers["etag"]}
    assert service.http.get(path, headers=held).status_code == 304
    service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "A"})
    assert service.http.get(path, headers=held).json()["outcome"]["gold"] == "A"


@pytest.mark.parametrize(
    ("query", "failed"),
    [
        ("", ["min_support"]),
        ("min_confidence=0.1", ["min_support"]),
        ("min_support=0.6", []),
        ("min_support=null&min_confidence=0.9", ["min_confidence"]),
        ("min_support=0.6&answer=(a)", []),
        ("min_support=0.6&answer=B", ["answer"]),
    ],
)
def test_the_gate_merges_minimums_by_name(service, query, failed):
    gate = service.http.get(f"/v1/sessions/{service.debate('AAB')}/gate?{query}").json()
    assert (gate["passed"], [check["check"] for check in gate["failed"]], gate["answer"]) == (not failed, failed, "A")


@pytest.mark.parametrize(
    "query",
    [
        "threshold=0.9",
        "min_support=",
        "min_support=nan",
        "min_support=1&min_support=0",
        "min_probability=0.5",
        "answer=",
    ],
)
def test_a_doubtful_gate_query_is_never_a_pass(service, query):
    assert service.http.get(f"/v1/sessions/{service.debate('AAA')}/gate?{query}").status_code == 422


def test_review_and_labels_lengthen_retention_and_rounds_never_shorten_it(service):
    def days(id):
        session = service.http.get(f"/v1/sessions/{id}").json()
        return (datetime.fromisoformat(session["expires_at"]) - datetime.fromisoformat(session["created_at"])).days

    id = service.debate("AAA")
    assert (days(id), days(service.debate("ABC", "ABC"))) == (7, 30)
    service.http.put(f"/v1/sessions/{id}/outcome", json={"answer": "A", "correct": False})
    service.post(id, 2, votes(*"AAA"))
    assert days(id) == 365
    assert [service.http.delete(f"/v1/sessions/{id}").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    "outcome", [{}, {"answer": "A"}, {"correct": True}, {"gold": "A", "correct": True}, {"gold": "Paris"}]
)
def test_a_bad_outcome_is_refused(service, outcome):
    id = service.debate("AAA", answer_kind="choice")
    assert service.http.put(f"/v1/sessions/{id}/outcome", json=outcome).status_code == 422


def test_a_session_keeps_its_profiles_version(service):
    path = f"/v1/profiles/{(name := new_id())}"
    assert service.http.put(path, json={"min_support": 0.9, "max_rounds": 5}).json()["version"] == 1
    earlier = service.debate("AAB", profile=name, max_rounds=4)
    assert service.http.put(path, json=service.http.get(path).json() | {"min_support": 0.1}).json()["version"] == 2
    assert (
        service.post(earlier, 2, votes(*"AAB"), settings={"profile": name}).json()["gate"]["failed"][0]["minimum"]
        == 0.9
    )
    assert service.post(new_id(), 1, votes(*"AAB"), settings={"profile": name}).json()["action"] == "stop"
    assert service.http.get(f"{path}?version=1").json()["min_support"] == 0.9
    assert service.http.get(f"{path}?version=3").status_code == 404
    assert service.http.put(path, json={"min_probability": 0.9}).json()["pointer"] == "/min_probability"


def test_listing_pages_and_an_export_scores_to_the_same_verdicts(service):
    service.http.put(f"/v1/profiles/{(name := new_id())}", json=calibrated(0.95))
    rounds = [["AAA"], ["ABC", "AAB", "BBB"], ["AAB"]]
    ids = [service.debate(*each, profile=name, group="g", metadata={"n": 1}) for each in rounds]
    service.http.put(f"/v1/sessions/{ids[1]}/outcome", json={"gold": "b"})
    first = service.http.get("/v1/sessions", params={"profile": name, "limit": 2}).json()
    rest = service.http.get("/v1/sessions", params={"profile": name, "cursor": first["next"]}).json()
    sessions = first["sessions"] + rest["sessions"]
    assert ([each["session"] for each in sessions], rest["next"]) == (ids[::-1], None)

    exported = [json.loads(line) for line in service.http.get(f"/v1/export?profile={name}").iter_lines()]
    assert [(e["cut_short"], e.get("gold"), e["group"]) for e in exported] == [
        (True, None, "g"),
        (False, "B", "g"),
        (True, None, "g"),
    ]
    for line, session in zip(exported, sessions, strict=True):
        for again, stored in zip(
            service.http.post("/v1/score", json=line).json()["rounds"], session["rounds"], strict=True
        ):
            assert again | {"at": 0, "final": 0} == stored | {"at": 0, "final": 0}


@pytest.mark.slow
def test_two_workers_apply_a_round_once_and_lose_nothing_to_a_kill(tmp_path, store_url):
    with Service(tmp_path, store_url, "--workers", 2) as service, ThreadPoolExecutor(48) as pool:
        id, alone = new_id(), {"Connection": "close"}
        copies = list(pool.map(lambda _: service.post(id, 1, votes(*"AAB"), alone), range(48)))
        assert len({each.text for each in copies}) == 1 and copies[0].status_code == 200
        assert sum("idempotent-replayed" in each.headers for each in copies) == 47
        rivals = list(pool.map(lambda n: service.post(id, 2, votes("A", "A", n), alone), range(48)))
        assert sorted(each.status_code for each in rivals) == [200] + [409] * 47
        assert list(pool.map(service.metric, ["saucepan_rounds_total"] * 8)) == [2] * 8

        before = service.http.get(f"/v1/sessions/{id}").json()
        service.kill()
        service.wait_until_gone()
        assert service.start().http.get(f"/v1/sessions/{id}").json() == before
