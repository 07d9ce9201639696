"""The calibration's inputs that come from single agents."""

import math

import pytest

from saucepan import Invalid, Tracker
from tests.harness.profiles import calibrated


def tracker(weights, means=None, **settings):
    profile = calibrated(0.99, models=[["big", "small"]])
    curve = {"intercept": 0, "weights": weights} | ({"means": means} if means else {})
    profile["calibration"]["curves"] = [curve] * 3
    return Tracker(profile=profile, **settings)


def agent(model, answer, sure=None, **signals):
    logprob = None if sure is None else math.log(sure)
    return {"model": model, "answer": answer, "entropy": 0.3, "answer_logprob": logprob, "signals": signals or None}


def log_odds(verdict):
    return math.log(verdict.probability / (1 - verdict.probability))


TEAM = [agent("small", "A", 0.9, score=0.2), agent("small", "A", 0.99, score=0.6), agent("big", "B", 0.999, score=9)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("conviction", (1 / 6 + 2 / 6) / 3),
        ("signal:score", 0.4),
        ("with:small", 2 / 3),
        ("with:big", 0),
        ("against:big", 1 / 3),
        ("with_nines:small", (1 / 6 + 2 / 6) / 3),
        ("against_nines:big", 3 / 6 / 3),
        ("against_nines:small", 0),
    ],
)
def test_each_input(name, value):
    assert log_odds(tracker({name: 1}).add_round(TEAM)) == pytest.approx(value)


def test_a_models_inputs_compare_its_first_vote_with_the_present_leader():
    debate = tracker({"with_nines:big": 1, "against:small": -1})
    debate.add_round(TEAM)
    verdict = debate.add_round([agent(model, "B", 0.999999) for model in ("small", "small", "big")])
    assert log_odds(verdict) == pytest.approx(3 / 6 / 3 - 2 / 3)


def test_evidence_names_what_moved_the_probability_most_from_the_average_debate():
    weights = {"support": 1, "against:big": -3, "against_nines:big": -6}
    verdict = tracker(weights, {"support": 0.5, "against:big": 0.1}).add_round(TEAM)
    assert list(verdict.evidence) == ["model:big", "support"]
    assert verdict.evidence == pytest.approx({"model:big": -3 * (1 / 3 - 0.1) - 1, "support": 2 / 3 - 0.5})
    assert (verdict.answer, Tracker().add_round(TEAM).evidence) == ("A", None)


@pytest.mark.parametrize(
    ("name", "team", "needs"),
    [
        ("conviction", [agent("small", "A"), agent("small", "A"), agent("big", "A")], "an answer_logprob"),
        ("against_nines:big", [*TEAM[:2], agent("big", "B")], "an answer_logprob in round 1 from big"),
        ("signal:score", [agent("small", "A"), agent("small", "A"), TEAM[2]], "the signal score"),
    ],
)
def test_a_session_that_lacks_an_input_is_uncalibrated(name, team, needs):
    verdict = tracker({name: 100}).add_round(team)
    (warning,) = verdict.warnings
    assert (verdict.probability, verdict.evidence, verdict.gate.passed) == (None, None, False)
    assert warning.code == "uncalibrated" and needs in warning.message


def test_a_round_with_no_answer_needs_no_input():
    verdict = tracker({"signal:score": 1}).add_round([agent(model, None) for model in ("small", "small", "big")])
    assert verdict.probability == 0


@pytest.mark.parametrize("name", ["convictoin", "signal:", "with"])
def test_an_unknown_input_is_refused(name):
    with pytest.raises(Invalid, match="weights"):
        tracker({name: 1})
