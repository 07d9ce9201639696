"""An export and a certified profile that each release wrote give the same results."""

import json

import pytest

from saucepan import Tracker
from tests.compatibility.release import TIMES, assert_preserved, body
from tests.harness.processes import saucepan
from tests.harness.service import Service


def certified_rounds(release):
    return {id: session["rounds"] for id, session in release.sessions.items() if id.startswith("certified")}


@pytest.fixture(scope="module")
def empty(release, tmp_path_factory):
    with Service(tmp_path_factory.mktemp(release.version)) as service:
        yield service


@pytest.mark.slow
def test_each_exported_line_scores_as_it_did(release, empty):
    body(empty.http.put("/v1/profiles/strict", json={"min_support": 0.8}))
    for line in release.exported:
        id, scored = line["id"], body(empty.http.post("/v1/score", json=line))
        if release.sessions[id]["misread"]:
            # Scoring reads the answers again, so it may correct these.
            assert len(scored["rounds"]) == len(line["rounds"]), id
        else:
            assert_preserved(release.record["scores"][id], scored, id, ignoring=TIMES)


@pytest.mark.slow
def test_evaluate_gives_the_same_figures_for_the_export(release):
    result = saucepan("evaluate", release.export, "--json")
    assert result.returncode == 0, result.stderr
    old, new = release.record["evaluation"], json.loads(result.stdout)
    assert old.keys() <= new.keys()
    assert_preserved({name: old[name] for name in ("debates", "groups", "accuracy")}, new)
    for name, figures in old["estimators"].items():
        assert_preserved({each: figures[each] for each in ("auroc", "auarc", "brier")}, new["estimators"][name], name)


def test_the_profile_gives_new_sessions_the_same_probabilities(release, empty):
    body(empty.http.put("/v1/profiles/certified", json=release.profile))
    for id, rounds in certified_rounds(release).items():
        verdicts = [body(empty.http.post(f"/v1/sessions/{id}/rounds", json=round)) for round in rounds]
        assert_preserved(release.record["sqlite"]["verdicts"][id], verdicts, id, ignoring=TIMES)
        assert not {"uncalibrated", "uncertified"} & {each["code"] for each in verdicts[-1]["warnings"]}, id


def test_the_profile_gives_a_tracker_the_same_probabilities(release):
    for id, rounds in certified_rounds(release).items():
        tracker = Tracker(profile=release.profile)
        probabilities = [tracker.add_round(round["agents"]).probability for round in rounds]
        assert None not in probabilities, id
        assert_preserved(
            [verdict["probability"] for verdict in release.record["sqlite"]["verdicts"][id]], probabilities, id
        )
