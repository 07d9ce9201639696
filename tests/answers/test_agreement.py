"""Rounds whose votes are known. tests/data/README.md describes the cases."""

import pytest

from saucepan import Client
from tests.harness.agreement import cases, fault
from tests.harness.service import new_id


def faults(name, add_round):
    return [(case["kind"], case["agents"], found) for case in cases(name) if (found := fault(case, add_round))]


def test_the_cases_over_http(plain):
    def add_round(settings, agents):
        response = plain.http.post(
            f"/v1/sessions/{new_id()}/rounds", json={"round": 1, "settings": settings, "agents": agents}
        )
        return [agent["answer"] for agent in response.raise_for_status().json()["agents"]]

    assert len(cases("agreement.jsonl")) == 120
    assert faults("agreement.jsonl", add_round) == []


@pytest.mark.parametrize("name", ["agreement.jsonl", "agreement-variants.jsonl", "agreement-blind.jsonl"])
def test_the_cases_through_a_client_that_reduces(plain, name):
    with Client(plain.url, timeout=60, reduce=True, on_unavailable="raise") as client:

        def add_round(settings, agents):
            return [agent.answer for agent in client.session(**settings).add_round(agents).agents]

        assert faults(name, add_round) == []
