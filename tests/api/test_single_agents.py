import random
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.harness.processes import wait_for
from tests.harness.service import Service, new_id, votes
from tests.harness.uploads import status


@pytest.fixture(scope="module")
def second(folder, store_url):
    """Another worker on the same store."""
    with Service(folder, store_url) as running:
        yield running


def put(service, id, name, answer="A", round=1, **fields):
    body = {"answer": answer, "entropy": 0.3} | fields
    return service.http.put(f"/v1/sessions/{id}/rounds/{round}/agents/{quote(name, safe='')}", json=body)


def get(service, id, round=1, **query):
    return service.http.get(f"/v1/sessions/{id}/rounds/{round}", params=query)


def without_time(verdict):
    return {name: value for name, value in verdict.items() if name != "at"}


def random_debate(chance):
    names = sorted(chance.sample(["a", "B", "c/1", "é", "10", "9"], chance.randint(1, 4)))
    outputs = [{"answer": "5 mg"}, {"answer": "5"}, {"text": "The answer is 5 g."}, {"text": "Hm."}, {"error": "down"}]

    def agent(name):
        evidence = chance.choice([{}, {"entropy": None}, {"entropy": chance.random()}, {"logprobs": [[-0.1, -2.5]]}])
        return {"agent": name} | chance.choice(outputs) | evidence

    rounds = [{"agents": [agent(name) for name in names], "final": False} for _ in range(chance.randint(1, 2))]
    rounds[-1]["final"] = True
    return {"id": new_id(), "rounds": rounds}


@pytest.mark.slow
def test_agents_in_any_order_with_repeats_through_two_workers_give_the_whole_rounds_verdict(service, second, store_url):
    def check(seed):
        debate = random_debate(chance := random.Random(seed))
        scored = service.http.post("/v1/score", json=debate).raise_for_status().json()["rounds"]
        for number, (round, expected) in enumerate(zip(debate["rounds"], scored, strict=True), 1):
            posts = [*round["agents"], chance.choice(round["agents"])]
            for agent in chance.sample(posts, len(posts)):
                url = f"/v1/sessions/{debate['id']}/rounds/{number}/agents/{quote(agent['agent'], safe='')}"
                body = agent | {"expected": len(round["agents"]), "final": round["final"]}
                reply = chance.choice([service, second]).http.put(url, json=body).raise_for_status()
            assert without_time(reply.json()) == without_time(expected), seed

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1000 if store_url.startswith("redis") else 100)))


def test_agents_that_post_at_the_same_moment_complete_their_round_once(service, second):
    id, workers = new_id(), (service, second)
    applied = sum(each.metric("saucepan_rounds_total") for each in workers)
    with ThreadPoolExecutor(16) as pool:
        statuses = list(pool.map(lambda n: put(workers[n % 2], id, f"{n}", expected=16).status_code, range(16)))
    assert sorted(statuses) == [200] + [202] * 15
    assert sum(each.metric("saucepan_rounds_total") for each in workers) == applied + 1


def test_an_open_round_says_what_it_waits_for_and_is_in_no_list(service):
    waiting = put(service, id := new_id(), "b", settings={"team_size": 3})
    assert (waiting.status_code, waiting.json()["waiting"], waiting.json()["posted"]) == (202, 2, ["b"])
    for reply in (get(service, id, wait=0.1), service.http.get(f"/v1/sessions/{id}")):
        assert (reply.status_code, reply.json()) == (202, waiting.json())
    assert service.http.get(f"/v1/sessions/{id}/settings").json()["settings"]["team_size"] == 3
    assert service.http.get("/v1/sessions", params={"id_prefix": id}).json()["sessions"] == []
    assert service.http.get(f"/v1/sessions/{id}/gate").status_code == get(service, id, 2).status_code == 404
    assert service.http.put(f"/v1/sessions/{id}/outcome", json={"gold": "A"}).status_code == 404
    assert service.http.delete(f"/v1/sessions/{id}").status_code == 204


def test_conflicts_are_named_and_change_nothing(service):
    put(service, id := new_id(), "a", expected=2)
    assert put(service, id, "a").headers["Idempotent-Replayed"] == "true"
    assert put(service, id, "a", "B").json()["code"] == "round_conflict"
    assert put(service, id, "b", expected=3).json()["pointer"] == "/expected"
    assert put(service, id, "b", round=2).json()["code"] == "round_gap"
    assert put(service, id, "b", settings={"max_rounds": 9}).json()["code"] == "settings_conflict"
    assert service.post(id, 1, votes("A", "A")).json()["code"] == "round_open"
    verdict = put(service, id, "b").json()
    assert verdict["votes"] == {"A": 2} and put(service, id, "a").json() == verdict
    late = put(service, id, "c").json()
    assert (late["code"], late["verdict"]) == ("round_closed", verdict)


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({}, "/expected"),
        ({"expected": 3, "settings": {"team_size": 2}}, "/expected"),
        ({"expected": 2, "agent": "other"}, "/agent"),
        ({"expected": 2, "response": {"hello": 1}}, "/response"),
    ],
)
def test_a_bad_agent_names_its_field_and_opens_no_round(service, fields, pointer):
    refusal = put(service, id := new_id(), "a", **fields)
    assert (refusal.status_code, refusal.json()["pointer"], get(service, id).status_code) == (422, pointer, 404)


@pytest.mark.slow
def test_a_straggler_abstains_at_the_deadline_though_nobody_asks_and_the_first_worker_is_dead(
    service, store_url, tmp_path
):
    with Service(tmp_path, store_url) as doomed:
        put(doomed, id := new_id(), "a", expected=3, final=True, settings={"round_seconds": 3}).raise_for_status()
        put(doomed, id, "b", final=True).raise_for_status()
        doomed.kill()
    listed = lambda: service.http.get("/v1/sessions", params={"id_prefix": id}).json()["sessions"]  # noqa: E731
    (session,) = wait_for(listed, "the deadline")
    assert (session["votes"], session["agreement"], session["action"]) == ({"A": 2}, 2 / 3, "escalate")
    assert "missing_agents" in [warning["code"] for warning in session["warnings"]]
    assert put(service, id, "c", final=True).json()["code"] == "round_closed"


def test_a_round_that_would_be_refused_whole_is_dropped_at_its_deadline(service):
    id, settings = new_id(), {"round_seconds": 0.2, "assumed_entropy": None}
    assert put(service, id, "a", entropy=None, expected=2, settings=settings).status_code == 202
    wait_for(lambda: get(service, id).status_code == 404, "the round to be dropped")
    assert service.post(id, 1, votes("A"), settings=settings | {"round_seconds": 1}).status_code == 200
    put(service, id, "a", round=2, entropy=None, expected=2)
    with ThreadPoolExecutor() as pool:
        assert "dropped" in pool.submit(get, service, id, 2, wait=59).result(20).json()["detail"]


def test_a_wait_may_begin_before_its_round_and_is_woken_through_another_worker(service, second):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(get, service, id := new_id(), wait=59)
        assert get(service, id, wait=0.3).status_code == 404
        put(second, id, "a", expected=2)
        verdict = put(second, id, "b").json()
        assert waiting.result(10).json() == verdict


def open_wait(service):
    """Begin two waits where one is allowed. Once one has been refused, the other is certain to be waiting."""
    connections = [socket.create_connection(("127.0.0.1", service.port), timeout=20) for _ in range(2)]
    for each in connections:
        each.sendall(b"GET /v1/sessions/first/rounds/1?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n")
    (refused,), _, _ = select.select(connections, [], [], 20)
    connections.remove(refused)
    assert status(refused) == 429
    return connections[0]


@pytest.mark.slow
def test_waits_and_open_rounds_are_limited_and_a_wait_ends_with_its_caller_or_the_worker(tmp_path):
    with Service(tmp_path, None, "--max-waits", 1, "--max-open-rounds", 1) as service:
        put(service, "first", "a", expected=3)
        refusal = put(service, "second", "a", expected=2)
        assert (refusal.json()["code"], refusal.headers["Retry-After"]) == ("too_many_open_rounds", "1")
        assert put(service, "first", "b").status_code == 202

        with open_wait(service):
            assert get(service, "first", wait=1).json()["code"] == "too_many_waits"
        wait_for(lambda: get(service, "first", wait=0.001).status_code == 202, "the wait to end with its caller", 10)

        with open_wait(service) as waiting:
            service.popen.terminate()
            assert status(waiting) == 202 and service.popen.wait(10) is not None
