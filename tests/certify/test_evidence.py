"""Calibrating and evaluating with answer_logprob, signals and each model's votes."""

import json
import random

import numpy as np
import pytest

from saucepan import Profile, Tracker
from saucepan.analysis.evaluating import evaluate
from saucepan.analysis.logs import read_debates
from saucepan.certify import platt
from saucepan.certify.calibrating import calibrate
from saucepan.certify.rounds import Rounds, at_thresholds
from saucepan.formats.json_lines import numbered_lines
from tests.harness.service import votes
from tests.harness.shared import data


def numbered(lines):
    return [(f"line {n}", json.dumps({"id": n} | line).encode()) for n, line in enumerate(lines)]


def aurocs(log):
    summary = evaluate(read_debates(numbered_lines(data(f"{log}.jsonl.gz")))).summary
    return {name: scores.auroc for name, scores in summary.estimators.items()}


@pytest.mark.slow
def test_conviction_beats_sauce_on_the_juries_and_probability_keeps_up_with_its_best_input():
    juries = [aurocs("juries/winogrande"), aurocs("juries/mmlu-llama-13b")]
    assert [jury["conviction"] for jury in juries] == pytest.approx([0.82, 0.67], abs=0.005)
    assert sum(jury["conviction"] - jury["sauce"] for jury in juries) / 2 >= 0.03
    for jury in juries:
        assert jury["probability"] >= max(jury["sauce"], jury["support"], jury["conviction"]) - 0.015


@pytest.mark.slow
def test_a_held_out_probability_of_one_input_ranks_as_that_input_does():
    mawps = aurocs("debates/smollm2-mawps")
    assert mawps["probability"] == pytest.approx(mawps["support"], abs=1e-9) and mawps["support"] > mawps["sauce"]


def verified(count, missing=0.0):
    """Debates in which only a verifier's score tells right from wrong."""
    chance = random.Random(0)
    for _ in range(count):
        score = chance.random()
        signals = [None if chance.random() < missing else {"verifier": score, "noise": chance.random()} for _ in "123"]
        answers = ["AAB", chance.choice(["AAB", "AAA"]), "AAA"]
        rounds = [
            [agent | {"signals": own} for agent in votes(*each)] for each, own in zip(answers, signals, strict=True)
        ]
        yield {"gold": "A" if chance.random() < score else "C", "rounds": [{"agents": agents} for agents in rounds]}


@pytest.mark.slow
def test_a_signal_that_tells_is_used_and_evaluated():
    debates = read_debates(numbered(verified(300)))
    profile = calibrate(debates, Profile()).profile
    assert list(profile.calibration.curves[0].weights) == ["signal:verifier"]
    low, high = (
        Tracker(profile=profile).add_round([agent | {"signals": {"verifier": score}} for agent in votes(*"AAB")])
        for score in (0.1, 0.9)
    )
    assert low.probability < 0.25 and high.probability > 0.75
    assert low.evidence["signal:verifier"] < 0 < high.evidence["signal:verifier"]
    scores = evaluate(debates).summary.estimators
    assert scores["signal:verifier"].auroc > 0.75 > 0.6 > scores["signal:noise"].auroc


def test_a_signal_that_many_debates_lack_is_not_required():
    curves = calibrate(read_debates(numbered(verified(300, missing=0.3))), Profile()).profile.calibration.curves
    assert not [name for curve in curves for name in curve.weights if name.startswith("signal:")]


def test_the_array_replay_decides_as_the_core_does_where_an_input_is_missing():
    lines = numbered(verified(300, missing=0.04))
    debates = read_debates(lines)
    calibration = calibrate(debates, Profile()).profile.calibration
    assert all("signal:verifier" in curve.weights for curve in calibration.curves)
    gate = Profile(min_support=None, min_probability=0.5, calibration=calibration)
    live = [(d.session.decided_round, d.session.decided_action == "stop") for d in read_debates(lines, gate)]
    (replayed,) = Rounds(debates).replay_calibrated(calibration.curves, at_thresholds([0.5]))
    assert list(zip(replayed.round, replayed.accepted, strict=True)) == live


def test_a_strong_models_dissent_outweighs_two_weak_models():
    profile = calibrate(read_debates(numbered_lines(data("juries/winogrande.jsonl.gz"))), Profile()).profile

    def against(dissenter):
        read = {"entropy": 0.001, "entropy_source": "surprisal", "answer_logprob": -0.001}
        models = ("gpt-4-turbo", "Llama3-70b", "Yi-34b")
        return Tracker(profile=profile).add_round([read | {"model": m, "answer": "AB"[m == dissenter]} for m in models])

    strong, weak = against("gpt-4-turbo"), against("Yi-34b")
    assert strong.answer == weak.answer == "A" and strong.probability < weak.probability - 0.2
    assert next(iter(strong.evidence)) == "model:gpt-4-turbo"


@pytest.mark.slow
def test_conviction_from_raw_responses_in_prose():
    assert aurocs("debates/smollm3-trivia-raw")["conviction"] >= 0.80 - 0.03


def test_an_input_with_a_huge_offset_gives_coefficients_that_a_profile_can_hold():
    right = np.arange(40) % 2 == 0
    intercept, weights = platt.fit(1e12 - 0.01 * right[:, None], right)
    assert max(abs(intercept), *abs(weights)) <= 1e12
