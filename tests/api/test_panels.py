import copy
import json

import pytest

from tests.core.test_plans import PROFILE
from tests.core.test_plans import replies as plan_replies
from tests.harness.processes import wait_for
from tests.harness.service import new_id
from tests.harness.small_panel import MEMBERS, PANEL, replies


@pytest.fixture(scope="module")
def settings(service):
    service.http.put("/v1/profiles/five", json=PANEL).raise_for_status()
    return {"profile": "five"}


def ask(service, id, settings):
    return service.http.post(f"/v1/sessions/{id}/ask", json={"settings": settings})


def put_agent(service, id, round, name, answer, **fields):
    return service.http.put(f"/v1/sessions/{id}/rounds/{round}/agents/{name}", json={"answer": answer, **fields})


def test_the_plan_and_each_verdict_name_the_next_step(service, settings):
    id = new_id()
    assert service.http.get("/v1/profiles/five/plan").json()["steps"] == [list("abcd"), ["e"]]
    assert ask(service, id, settings).json()["ask"] == list("abcd")
    assert service.http.get(f"/v1/sessions/{id}").status_code == 404
    first = service.post(id, 1, replies("abcd", "AABAA"), settings=settings).json()
    assert (first["action"], first["ask"], ask(service, id, settings).json()["round"]) == ("continue", ["e"], 2)
    assert not service.http.get(f"/v1/sessions/{id}/gate?min_support=0.5&min_confidence=0.1").json()["passed"]
    last = service.post(id, 2, replies("e", "AABAA")).json()
    assert (last["action"], last["votes"], last["ask"]) == ("stop", {"A": 4, "B": 1}, [])
    assert ask(service, id, settings | {"max_rounds": 9}).status_code == 409


def test_a_fitted_plan_comes_with_each_steps_share_and_cost(plain):
    profile = copy.deepcopy(PROFILE)
    profile["calibration"]["plan"]["steps"][1] |= {"share": 0.4, "cost": 0.02}
    plain.http.put("/v1/profiles/fitted", json=profile).raise_for_status()
    plan = plain.http.get("/v1/profiles/fitted/plan").json()
    assert plan == {"steps": [["small"], ["big"]], "shares": [1, 0.4], "costs": [None, 0.02]}


def test_a_debate_has_no_plan_and_no_ask(service):
    assert service.http.get("/v1/profiles/default/plan").json()["code"] == "not_a_panel"
    assert service.http.get("/v1/profiles/absent/plan").status_code == 404
    assert ask(service, new_id(), None).json()["ask"] is None


def test_an_audited_session_asks_everyone_and_its_label_counts(service, settings):
    id, settings = new_id(), settings | {"audit_rate": 1}
    assert ask(service, id, settings).json()["ask"] == MEMBERS
    assert service.post(id, 1, replies(MEMBERS, "AAAAB"), settings=settings).json()["action"] == "stop"
    assert service.http.get(f"/v1/sessions/{id}").json()["label_counts"]


@pytest.mark.parametrize("name", ["z", "a"])
def test_a_stranger_or_a_second_answer_gets_422_and_changes_nothing(service, settings, name):
    id = new_id()
    service.post(id, 1, replies("abcd", "AABAA"), settings=settings)
    before = service.http.get(f"/v1/sessions/{id}").json()
    for refused in (service.post(id, 2, [{"agent": name, "answer": "A"}]), put_agent(service, id, 2, name, "A")):
        assert refused.status_code == 422 and repr(name) in refused.json()["detail"]
    assert service.http.get(f"/v1/sessions/{id}").json() == before


def test_members_that_post_alone_close_each_step(service, settings):
    id = new_id()
    posted = [put_agent(service, id, 1, *each, settings=settings) for each in zip("dcba", "ABAA", strict=True)]
    assert [each.status_code for each in posted] == [202, 202, 202, 200] and posted[-1].json()["ask"] == ["e"]
    assert put_agent(service, id, 2, "e", "A").json()["action"] == "stop"


def test_a_member_that_misses_the_deadline_abstains_by_name(service, settings):
    id = new_id()
    for name in "abd":
        put_agent(service, id, 1, name, "A", settings=settings | {"round_seconds": 1.5}).raise_for_status()
    verdict = service.http.get(f"/v1/sessions/{id}/rounds/1?wait=30").json()
    assert [(agent["agent"], agent["answer"]) for agent in verdict["agents"]][-1] == ("c", None)
    assert verdict["ask"] == ["e"]


@pytest.mark.parametrize("first", ["abcd", "abc", "abce"])
def test_an_export_scores_as_the_session_did(service, settings, first):
    id, texts = new_id(), dict(zip(MEMBERS, ["Rome!", "paris", "PARIS", "Oslo", "Rome"], strict=True))
    names, number = first, 1
    while names:
        agents = [{"agent": name, "answer": texts[name], "entropy": 0.1} for name in names]
        names, number = service.post(id, number, agents, settings=settings).json()["ask"], number + 1
    line = json.loads(service.http.get("/v1/export", params={"id_prefix": id}).text)
    scored = service.http.post("/v1/score", json=line).json()["rounds"]
    stored = service.http.get(f"/v1/sessions/{id}").json()["rounds"]
    same = {"at": None, "final": None, "warnings": None}
    assert [each | same for each in scored] == [each | same for each in stored]


def test_audits_watch_the_plan_when_a_member_that_only_they_ask_has_another_model(service):
    name, given = new_id(), plan_replies("AAA", sure=1)
    given["spare"]["model"] = "new"
    service.http.put(f"/v1/profiles/{name}", json=PROFILE | {"audit_rate": 1}).raise_for_status()
    for id in (new_id() for _ in range(9)):
        agents = [reply | {"agent": agent} for agent, reply in given.items()]
        assert service.post(id, 1, agents, settings={"profile": name}).json()["action"] == "escalate"
        service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "B"}).raise_for_status()
    wait_for(lambda: service.http.get(f"/v1/profiles/{name}/promise").json()["state"] == "broken", "a break", 20)
