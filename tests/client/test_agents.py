from concurrent.futures import ThreadPoolExecutor

import pytest

from saucepan import (
    Client,
    Conflict,
    Invalid,
    NotFound,
    Tracker,
    Unavailable,
    Waiting,
    WaitTimeout,
)
from tests.harness import bodies, model_server
from tests.harness.clients import Watched, content
from tests.harness.model_server import completion
from tests.harness.nginx import Nginx
from tests.harness.processes import wait_for
from tests.harness.service import new_id


@pytest.mark.parametrize("reduce", [True, False])
def test_agents_that_post_alone_get_the_verdict_of_the_whole_round(plain, connect, reduce):
    cut_off = completion("so far 3 and then")
    cut_off["choices"][0]["finish_reason"] = "length"
    said = {"a": model_server.ROUNDS[1][0], "b/c d": "No idea \ud83d", "text": cut_off, "..": TimeoutError("slow")}
    said["é"] = {"answer": 68, "entropy": 0.2, "signals": {"stated": 0.9}}
    client, id = connect(plain.url, reduce=reduce), new_id()
    states = [
        client.session(id, answer_kind="number", team_size=5).add_agent(name, response, round=1)
        for name, response in said.items()
    ]
    assert [state.waiting for state in states[:-1]] == [4, 3, 2, 1]
    whole = Tracker(answer_kind="number", team_size=5).add_round(dict(sorted(said.items())))
    assert content(states[-1]) == content(client.session(id).wait(1)) == content(whole)


def test_an_agent_is_reduced_before_it_leaves(plain):
    with Client(plain.url, transport=(link := Watched()), timeout=30) as client:
        assert client.session().add_agent("a", bodies.responses(200, agents=1)[0], expected=1).answer == "42"
    assert len(link.requests[-1].content) < 1000 and b"step" not in link.requests[-1].content


def test_an_agent_is_read_with_the_settings_that_another_worker_fixed_even_in_a_race(plain, client):
    def begin_meanwhile(request, body):
        if "/profiles/" in request.url.path:
            client.session(id, answer_pattern=r"<<(\w+)>>").add_agent("a", "<<yes>>", expected=3)

    id, text = new_id(), "<<yes>>, although the answer is no."
    with Client(plain.url, transport=Watched(begin_meanwhile), timeout=30) as racing:
        racing.session(id).add_agent("b", text)
    assert client.session(id).add_agent("c", text).votes == {"yes": 3}
    with pytest.raises(Conflict, match="answer_pattern"):
        client.session(id, answer_pattern="(x)").add_agent("a", text, round=2, expected=3)


def test_rounds_number_themselves_and_may_be_posted_either_way(client):
    session = client.session(team_size=2, max_rounds=5)
    assert isinstance(session.add_agent("a", "A"), Waiting)
    with pytest.raises(NotFound, match="first round is open"):
        session.get()
    assert session.add_agent("b", "B").round == session.wait().round == 1
    assert session.add_round(["A", "B"]).round == 2
    assert session.add_agent("a", "A").round == 3


def test_a_repeat_is_safe_but_other_content_and_a_late_agent_are_refused(client):
    session = client.session(round_seconds=1)
    assert session.add_agent("a", "A", expected=2) == session.add_agent("a", "A", expected=2)
    with pytest.raises(Conflict):
        session.add_agent("a", "B", round=1)
    verdict = session.wait(1)
    with pytest.raises(Conflict) as late:
        session.add_agent("b", "A", round=1)
    assert (late.value.code, late.value.verdict, verdict.support < 0.7) == ("round_closed", verdict, True)


def test_a_response_with_several_choices_is_not_one_agent(client):
    response = completion("A")
    response["choices"].append(response["choices"][0] | {"index": 1})
    with pytest.raises(Invalid, match="several choices"):
        client.session().add_agent("a", response, expected=2)


def test_a_wait_outlasts_the_clients_timeout_and_a_proxys_idle_limit(plain, client, tmp_path):
    with Nginx(tmp_path, plain.url, idle_seconds=2) as nginx, ThreadPoolExecutor() as pool:
        verdict = pool.submit(Client(nginx.url, timeout=1.5).session(id := new_id()).wait, 1, timeout=60)
        wait_for(lambda: any(line.endswith("504") for line in nginx.requests()), "the proxy to cut off the wait")
        client.session(id).add_agent("a", "A", expected=1)
        assert verdict.result().answer == "A"


def test_a_wait_that_runs_out_says_what_is_missing(plain, connect, monkeypatch):
    monkeypatch.setattr("saucepan.client.endpoint.LONG_POLL_SECONDS", 0.1)
    client = connect(plain.url)
    with pytest.raises(NotFound):
        client.session(round_seconds=0.2).wait(1)
    with pytest.raises(WaitTimeout, match="no agent has posted"):
        (session := client.session()).wait(1, timeout=0)
    session.add_agent("a", "A", expected=3)
    with pytest.raises(TimeoutError, match="2 of its 3 agents"):
        session.wait(1, timeout=0.3)


def test_one_agent_cannot_be_judged_locally(silent):
    with Client(silent, timeout=0.1) as client, pytest.raises(Unavailable):
        client.session().add_agent("a", "A", expected=1)
