"""Applying a plan that was written by hand, so that each probability can be worked out on paper."""

import copy
import subprocess
import sys
from math import log

import msgspec
import pytest

from saucepan import Invalid, Tracker
from tests.harness.panels import follow, is_certified

NAMES = ["small", "big", "spare"]
FITTED_ON = {
    "protocol": "panel",
    "agents": NAMES,
    "filter": {"lambda": 0.95, "q": 0.1, "mu0": 0.0, "v0": 0.25},
    "answer_kind": "choice",
    "top_k": None,
    "assumed_entropy": 0.3,
    "models": [],
    "team_sizes": [3],
    "entropy_sources": [],
    "rounds": 2,
    "debates": 1000,
}
CERTIFICATE = {
    "target_error": 0.1,
    "confidence": 0.9,
    "min_probability": 0.75,
    "min_rounds": 1,
    "max_rounds": 3,
    "debates": 700,
    "accepted": 500,
    "wrong": 30,
    "bounds": [{"accept": 0.9, "give_up": 0.6}],
}
# Alone, `small` has odds of 1, 4 and 16 at a sureness of 0, 0.5 and 1.
PLAN = {
    "members": {
        "small": {"models": ["s1"], "scales": [{"source": "signal:sure", "values": [0, 1], "scores": [-1, 1]}]},
        "big": {"models": ["b1"]},
        "spare": {"models": [None]},
    },
    "steps": [
        {"agents": ["small"], "weights": {"small": [log(4), log(4)]}},
        {"agents": ["big"], "weights": {"small": [log(2), 0], "big": [log(18)]}, "split": log(2), "priors": {"D": -9}},
    ],
}
PROFILE = {
    "protocol": "panel",
    "agents": NAMES,
    "answer_kind": "choice",
    "min_support": None,
    "min_probability": 0.75,
    "calibration": {"curves": [], "fitted_on": FITTED_ON, "certificate": CERTIFICATE, "plan": PLAN},
}


def replies(answers="AAA", sure=0.5):
    small, big, spare = answers
    return {
        "small": {"answer": small, "model": "s1", "signals": {"sure": sure}},
        "big": {"answer": big, "model": "b1"},
        "spare": {"answer": spare},
    }


CASES = [
    (replies("ABB", sure=1), [["small"]], "gate_passed", "A", 16 / 17),
    (replies("ABB", sure=1.5), [["small"]], "gate_passed", "A", 16 / 17),
    (replies("AAA", sure=0), [["small"]], "gate_unlikely", "A", 1 / 2),
    (replies("AAB"), [["small"], ["big"]], "gate_passed", "A", 36 / 37),
    (replies("ABA"), [["small"], ["big"]], "gate_passed", "B", 18 / 22),
    (replies("ADD"), [["small"], ["big"]], "out_of_rounds", "A", 2 / 4),
]


@pytest.mark.parametrize(("given", "steps", "reason", "answer", "probability"), CASES)
def test_the_plan_asks_weighs_and_ends(given, steps, reason, answer, probability):
    verdict, asked = follow(Tracker(profile=PROFILE), given)
    assert (asked, verdict.reason, verdict.answer) == (steps, reason, answer)
    assert verdict.probability == pytest.approx(probability, abs=1e-3) and is_certified(verdict)


@pytest.mark.parametrize("audit_rate", [0, 1])
@pytest.mark.parametrize(("given", "steps", "reason", "answer", "probability"), CASES)
def test_everyone_at_once_gets_the_plans_verdict(given, steps, reason, answer, probability, audit_rate):
    tracker = Tracker(profile=PROFILE, audit_rate=audit_rate)
    assert list(tracker.ask) == (NAMES if audit_rate else ["small"])
    verdict = tracker.add_round(given)
    assert (verdict.reason, verdict.answer, verdict.ask) == (reason, answer, ()) and is_certified(verdict)
    assert verdict.probability == pytest.approx(probability, abs=1e-3)


@pytest.mark.parametrize("given", [case[0] for case in CASES])
def test_the_gate_passes_what_the_plan_accepts_and_nothing_else(given):
    tracker = Tracker(profile=PROFILE)
    while tracker.ask:
        verdict = tracker.add_round({name: given[name] for name in tracker.ask})
        assert tracker.gate().passed == (verdict.action == "stop")


def test_an_audit_asks_the_rest_after_the_plan_has_decided():
    tracker, given = Tracker(profile=PROFILE, audit_rate=1), replies("ABB", sure=1)
    verdict = tracker.add_round({"small": given["small"]})
    assert (verdict.reason, verdict.decision.action, verdict.ask) == ("audit", "stop", ("big", "spare"))
    assert follow(tracker, given)[0].answer == "A"


def test_votes_and_confidence_ignore_the_weights():
    given = replies("ABA")
    planned = Tracker(profile=PROFILE).add_round(given)
    plain = Tracker(answer_kind="choice").add_round(given)
    assert (planned.answer, plain.answer) == ("B", "A")
    assert (planned.votes, planned.confidence) == (plain.votes, plain.confidence)


def test_an_early_step_does_not_pass_the_gate_below_its_own_bound():
    verdict = Tracker(profile=PROFILE).add_round({"small": replies()["small"]})
    assert verdict.probability == pytest.approx(0.8) and [each.check for each in verdict.gate.failed] == ["unasked"]


def test_without_the_certificate_there_is_no_early_end_and_one_vote_is_too_few():
    verdict, asked = follow(Tracker(profile=PROFILE, min_probability=0.7), replies("ABB", sure=1))
    assert asked == [["small"], ["big"]] and verdict.action == "escalate" and not is_certified(verdict)
    assert [each.check for each in verdict.gate.failed][:2] == ["min_votes", "tie"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "s2"}, "small answer with s2"),
        ({"signals": None}, '{"sure": …} from small'),
        ({"signals": {"sure": 70}}, "is 70, but it was fitted on 0 to 1"),
    ],
)
def test_a_member_that_changes_is_outside_the_certificate(change, cause):
    given = replies(sure=1)
    verdict, _ = follow(Tracker(profile=PROFILE), given | {"small": given["small"] | change})
    assert (verdict.action, is_certified(verdict), verdict.probability) == ("escalate", False, None)
    assert any(cause in warning.message for warning in verdict.warnings)


def test_others_than_those_asked_are_certified_only_once_the_steps_can_be_replayed():
    tracker, given = Tracker(profile=PROFILE), replies()
    verdict = tracker.add_round({name: given[name] for name in ("big", "spare")})
    assert (verdict.action, is_certified(verdict), verdict.ask) == ("continue", False, ("small",))
    verdict, _ = follow(tracker, given)
    assert verdict.action == "stop" and is_certified(verdict)


def test_a_member_that_fails_abstains():
    verdict, _ = follow(Tracker(profile=PROFILE), replies() | {"big": {"error": "timed out"}})
    assert (verdict.action, verdict.probability) == ("escalate", pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda plan: plan["steps"][1].update(agents=["small"]), "asked before"),
        (lambda plan: plan["steps"][0].update(weights={"small": [1]}), "a weight for each"),
        (lambda plan: plan["members"].pop("spare"), "members must be the agents"),
        (lambda plan: plan["members"]["small"]["scales"][0].update(values=[1, 0]), "rising order"),
    ],
)
def test_a_plan_that_does_not_hold_together_is_refused(spoil, cause):
    profile = copy.deepcopy(PROFILE)
    spoil(profile["calibration"]["plan"])
    with pytest.raises(Invalid, match=cause):
        Tracker(profile=profile)


def test_applying_a_plan_loads_neither_scipy_nor_scikit_learn():
    program = f"""
import json, sys, saucepan
verdict = saucepan.Tracker(profile=json.load(sys.stdin)).add_round({replies()!r})
print(verdict.action, sorted({{"scipy", "sklearn"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", program], input=msgspec.json.encode(PROFILE), capture_output=True)
    assert run.stdout.strip() == b"stop []"
