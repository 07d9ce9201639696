"""The current client carries on sessions that each release began."""

import msgspec
import pytest

from saucepan import Client
from tests.compatibility.release import OF_NEW_ROUNDS, assert_preserved


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    with release.upgraded_service(tmp_path_factory.mktemp("upgraded"), "sqlite") as service:
        yield service


def assert_same(recorded, verdict, id):
    assert_preserved(recorded, msgspec.json.decode(msgspec.json.encode(verdict)), id, ignoring=OF_NEW_ROUNDS)


@pytest.mark.slow
def test_it_retries_and_resumes_each_stored_session(release, upgraded):
    with Client(upgraded.url, timeout=60, on_unavailable="raise") as client:
        for id, planned in release.sessions.items():
            session, last = client.session(id), planned["rounds"][-1]
            retried = session.add_round(last["agents"], round=last["round"], final=last["final"])
            assert_same(release.record["sqlite"]["verdicts"][id][-1], retried, id)
            if planned["next"]:
                assert_same(release.record["next"][id], session.add_round(planned["next"]["agents"]), id)


def test_a_first_round_is_recognised_without_its_number(release, upgraded):
    with Client(upgraded.url, timeout=60, on_unavailable="raise") as client:
        for id in (id for id in release.sessions if id.startswith("misread")):
            first = release.sessions[id]["rounds"][0]
            retried = client.session(id, **first["settings"]).add_round(first["agents"], final=first["final"])
            assert_same(release.record["sqlite"]["verdicts"][id][0], retried, id)
