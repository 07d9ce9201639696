"""Rounds whose votes or advice are known. tests/data/README.md describes the cases."""

import msgspec
import pytest

from saucepan import Client, Tracker
from tests.harness.agreement import cases, fault, given, read_lines, reading_fault
from tests.harness.service import new_id


@pytest.fixture(params=["tracker", "http", "client"])
def first_round(request, plain):
    """A function from settings and agents to a new session's verdict, by each way in."""

    def over_http(settings, agents):
        body = {"round": 1, "settings": settings, "agents": agents}
        return plain.http.post(f"/v1/sessions/{new_id()}/rounds", json=body).raise_for_status().json()

    with Client(plain.url, timeout=60, reduce=True, on_unavailable="raise") as client:
        yield {
            "tracker": in_process,
            "http": over_http,
            "client": lambda settings, agents: msgspec.to_builtins(client.session(**settings).add_round(agents)),
        }[request.param]


def in_process(settings, agents):
    return msgspec.to_builtins(Tracker(**settings).add_round(agents))


def votes_by(first_round):
    return lambda settings, agents: [agent["answer"] for agent in first_round(settings, agents)["agents"]]


def faults(name, first_round):
    found = ((case, fault(case, votes_by(first_round))) for case in cases(name))
    return [(case["kind"], case["agents"], what) for case, what in found if what]


def test_each_round_stops_only_where_it_should(first_round):
    rounds = read_lines("stops.jsonl")
    assert len(rounds) == 37
    for case in rounds:
        verdict, expect = first_round(case["settings"], case["agents"]), case["expect"]
        accepted = verdict["answer"].lower() if verdict["action"] == "stop" else None
        assert accepted == (expect["answer"].lower() if expect["stop"] else None), case


@pytest.mark.slow
def test_each_round_has_its_votes(first_round):
    assert len(cases("agreement.jsonl")) == 120
    assert faults("agreement.jsonl", first_round) == []


def test_each_text_has_its_answer(first_round):
    assert [case for case in read_lines("answers.jsonl") if reading_fault(case, votes_by(first_round))] == []


@pytest.mark.parametrize("name", ["stops-blind.jsonl", "stops-variants.jsonl"])
def test_everyday_rounds_stop_only_where_the_agents_plainly_agree(name):
    """A round that is marked `missed` is an agreement that need not stop. If it does, its answer must be right."""
    for case in read_lines(name):
        settings, expect = case["settings"], case["expect"]
        verdict = in_process(settings, case["agents"])
        stopped = verdict["action"] == "stop"
        assert stopped == expect["stop"] or ("missed" in case and not stopped), case
        if stopped:
            assert in_process(settings, given(verdict["answer"], expect["answer"]))["agreement"] == 1, case


@pytest.mark.slow
@pytest.mark.parametrize("name", ["agreement-variants.jsonl", "agreement-blind.jsonl"])
def test_further_rounds_have_their_votes(name):
    assert faults(name, in_process) == []
