import math

import msgspec
import pytest

from saucepan import Tracker
from saucepan.core.calibration import Calibration
from tests.harness.profiles import calibrated
from tests.harness.service import votes


def codes(verdict):
    return [warning.code for warning in verdict.warnings]


def test_probability_is_the_rounds_curve_and_gates():
    verdict = Tracker(profile=calibrated()).add_round(votes(*"AAB"))
    assert verdict.probability == pytest.approx(1 / (1 + math.exp(2 - 10 * verdict.confidence)))
    assert (verdict.action, codes(verdict)) == ("stop", [])
    assert Tracker(profile=calibrated(0.9)).add_round(votes(*"AAB")).gate.failed[0].check == "min_probability"


@pytest.mark.parametrize(
    ("settings", "agents", "why"),
    [
        ({"protocol": "dylan"}, votes(*"AAA"), "protocol"),
        ({"filter": {"q": 0.2}}, votes(*"AAA"), "filter"),
        ({"answer_kind": "choice"}, votes(*"AAA"), "answer_kind"),
        ({"top_k": 5}, votes(*"AAA"), "top_k"),
        ({"answer_options": ["A", "B"]}, votes(*"AAA"), "answer_options"),
        ({"answer_pattern": "(A)"}, votes(*"AAA"), "answer_pattern"),
        ({"non_answers": ["pass"]}, votes(*"AAA"), "non_answers"),
        ({"tolerance": 0.5}, votes(*"AAA"), "tolerance"),
        ({}, votes(*"AAAA"), "a team of 4"),
        ({}, votes(*"AAA", entropy=None), "source assumed"),
        ({}, [agent | {"model": "newer"} for agent in votes(*"AAA")], "newer"),
    ],
)
def test_a_session_unlike_the_sample_has_no_probability(settings, agents, why):
    verdict = Tracker(profile=calibrated(), **settings).add_round(agents)
    assert (verdict.probability, verdict.gate.passed, codes(verdict)) == (None, False, ["uncalibrated"])
    assert why in verdict.warnings[0].message
    assert Tracker(profile=calibrated(), uncalibrated="skip", **settings).add_round(agents).action == "stop"


def test_skipping_stands_in_a_support_of_at_least_the_default():
    verdict = Tracker(profile=calibrated(), uncalibrated="skip", top_k=5, min_support=0.1).add_round(votes(*"AAB"))
    assert [(check.check, check.minimum) for check in verdict.gate.failed] == [("min_support", 0.7)]


def test_a_part_of_a_mixed_team_fits_only_when_an_agent_failed():
    profile, one = calibrated(models=[["a", "b"]]), {"answer": "A", "entropy": 0.3, "model": "a"}
    assert Tracker(profile=profile).add_round([one, one, one]).probability is None
    assert Tracker(profile=profile).add_round([one, one, TimeoutError()]).probability > 0.5


def test_a_round_past_those_fitted_has_no_probability():
    tracker = Tracker(profile=calibrated(rounds=1))
    assert [tracker.add_round(votes(*"ABC")).probability is None for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    "override", [{"min_probability": 0.5}, {"max_rounds": 2}, {"min_rounds": 2}, {"min_support": 0.9}]
)
def test_overriding_the_certified_gate_or_budget_warns(override):
    verdict = Tracker(profile=calibrated(), **override).add_round(votes(*"AAA"))
    assert codes(verdict) == ["uncertified"] and next(iter(override)) in verdict.warnings[0].message


def test_the_question_and_the_order_of_options_do_not_matter():
    profile = calibrated(answer_options=["A", "B"])
    assert Tracker(profile=profile, answer_options=["B", "A"], question="Why?").add_round(votes(*"AAA")).probability
    assert (
        Tracker(profile=calibrated(options_vary=True), answer_options=["A", "C"]).add_round(votes(*"AAA")).probability
    )


def test_a_calibration_of_the_first_release_is_written_back_as_it_was():
    stored = calibrated()["calibration"]
    written = msgspec.json.decode(msgspec.json.encode(msgspec.convert(stored, Calibration)))
    assert written["fitted_on"] == stored["fitted_on"]
    assert written["curves"][0] == stored["curves"][0] | {"debates": 0, "pooled": False}


@pytest.mark.parametrize(
    ("first", "decision", "action"),
    [("ABC", "escalate", "escalate"), ("BBB", "stop", "escalate"), ("AAA", "stop", "stop")],
)
def test_under_a_target_an_audits_later_rounds_accept_only_what_the_certificate_did(first, decision, action):
    profile = calibrated() | {"target_error": 0.1, "audit_rate": 1}
    profile["calibration"]["certificate"]["bounds"] = [{"accept": 0.8, "give_up": 0.7}]
    tracker = Tracker(profile=profile)
    verdict = [tracker.add_round(votes(*answers)) for answers in (first, "AAA", "AAA")][-1]
    assert (verdict.decision.round, verdict.decision.action, verdict.action) == (1, decision, action)
    assert verdict.probability > 0.8 and tracker.gate().passed == (action == "stop")
