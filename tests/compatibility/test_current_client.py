"""The current client carries on sessions that release 0.1.0 began, reading their answers by that release's rules."""

import msgspec
import pytest

from saucepan import Client
from tests.compatibility.release import RECORD, SESSIONS, TIMES, assert_preserved, upgraded_service
from tests.harness.clients import Watched


@pytest.fixture(scope="module")
def upgraded(folder):
    with upgraded_service(folder, "sqlite") as service:
        yield service


def assert_same(recorded, verdict, id):
    assert_preserved(recorded, msgspec.json.decode(msgspec.json.encode(verdict)), id, ignoring=TIMES)


def test_it_retries_and_resumes_each_stored_session(upgraded):
    with Client(upgraded.url, timeout=60, on_unavailable="raise") as client:
        for id, planned in SESSIONS.items():
            session, last = client.session(id), planned["rounds"][-1]
            retried = session.add_round(last["agents"], round=last["round"], final=last["final"])
            assert_same(RECORD["sqlite"]["verdicts"][id][-1], retried, id)
            if planned["next"]:
                assert_same(RECORD["next"][id], session.add_round(planned["next"]["agents"]), id)


def test_a_first_round_is_recognised_without_its_number(upgraded):
    with Client(upgraded.url, timeout=60, on_unavailable="raise") as client:
        for id in (id for id in SESSIONS if id.startswith("misread")):
            first = SESSIONS[id]["rounds"][0]
            retried = client.session(id, **first["settings"]).add_round(first["agents"], final=first["final"])
            assert_same(RECORD["sqlite"]["verdicts"][id][0], retried, id)


def test_a_local_verdict_and_a_single_agent_keep_the_sessions_rules(upgraded):
    id, said = "misread-units-raw", ["The answer is 5 mg.", "The answer is 5 g.", "The answer is 5 kg."]
    client = Client(upgraded.url, timeout=60, transport=(link := Watched()))
    (session := client.session(id)).add_round(SESSIONS[id]["rounds"][0]["agents"], round=1)
    number = session.get().round + 1
    link.down, client._state.endpoint.timeout = True, 0.05
    local = session.add_round(said, round=number)
    with Client(upgraded.url, timeout=60) as other:
        for name, text in enumerate(said):
            served = other.session(id).add_agent(str(name), text, round=number, expected=3)
    assert local.degraded and local.votes == served.votes == {"5": 3}
