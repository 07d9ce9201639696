"""An export and a certified profile that the release wrote give the same results."""

import json

from saucepan import Tracker
from tests.compatibility.release import EXPORT, EXPORTED, PROFILE, RECORD, SESSIONS, TIMES, assert_preserved, body
from tests.harness.processes import saucepan

CERTIFIED = {id: session["rounds"] for id, session in SESSIONS.items() if id.startswith("certified")}
VERDICTS = RECORD["sqlite"]["verdicts"]


def test_each_exported_line_scores_as_it_did(plain):
    body(plain.http.put("/v1/profiles/strict", json={"min_support": 0.8}))
    for line in EXPORTED:
        id, scored = line["id"], body(plain.http.post("/v1/score", json=line))
        if SESSIONS[id]["misread"]:
            # Scoring reads the answers again, so it may correct these.
            assert len(scored["rounds"]) == len(line["rounds"]), id
        else:
            assert_preserved(RECORD["scores"][id], scored, id, ignoring=TIMES)


def test_evaluate_gives_the_same_figures_for_the_export():
    result = saucepan("evaluate", EXPORT, "--json")
    assert result.returncode == 0, result.stderr
    old, new = RECORD["evaluation"], json.loads(result.stdout)
    assert old.keys() <= new.keys()
    assert_preserved({name: old[name] for name in ("debates", "groups", "accuracy")}, new)
    for name, figures in old["estimators"].items():
        assert_preserved({each: figures[each] for each in ("auroc", "auarc", "brier")}, new["estimators"][name], name)


def test_the_profile_gives_new_sessions_the_same_probabilities(plain):
    body(plain.http.put("/v1/profiles/certified", json=PROFILE))
    for id, rounds in CERTIFIED.items():
        verdicts = [body(plain.http.post(f"/v1/sessions/{id}/rounds", json=round)) for round in rounds]
        assert_preserved(VERDICTS[id], verdicts, id, ignoring=TIMES)
        assert not {"uncalibrated", "uncertified"} & {each["code"] for each in verdicts[-1]["warnings"]}, id


def test_the_profile_gives_a_tracker_the_same_probabilities():
    for id, rounds in CERTIFIED.items():
        tracker = Tracker(profile=PROFILE)
        probabilities = [tracker.add_round(round["agents"]).probability for round in rounds]
        assert None not in probabilities, id
        assert_preserved([verdict["probability"] for verdict in VERDICTS[id]], probabilities, id)
