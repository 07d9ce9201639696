import json
import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from saucepan.analysis import metrics
from saucepan.analysis.estimators import ESTIMATORS
from saucepan.analysis.evaluating import evaluate
from saucepan.analysis.logs import read_debates
from saucepan.analysis.report import render
from saucepan.core.profiles import Profile
from saucepan.formats.json_lines import numbered_lines
from tests.harness.processes import saucepan
from tests.harness.service import votes
from tests.harness.shared import data


def debates(*lines, **settings):
    return read_debates([(f"line {n}", json.dumps(line).encode()) for n, line in enumerate(lines)], Profile(**settings))


@pytest.mark.slow
def test_the_figures_of_every_public_log():
    for name, expected in json.loads(data("debates/expected.json").read_text()).items():
        got = json.loads(saucepan("evaluate", data(f"debates/{name}"), "--json").stdout)
        assert (got["debates"], got["accuracy"]) == (expected["debates"], pytest.approx(expected["accuracy"], abs=1e-4))
        for wanted, figures in [(expected["policy"], got["policy"])] + [
            (scores, got["estimators"][estimator]) for estimator, scores in expected["estimators"].items()
        ]:
            assert {key: figures[key] for key in wanted} == pytest.approx(wanted, abs=1e-3), name
        assert ("log_likelihood" in got["unavailable"]) == ("smollm2" not in name)


def test_each_baseline_on_one_debate():
    rounds = [("ABB", 0.5, -1.0), ("AAB", 0.25, -0.5), ("AAA", 0.25, -0.3)]
    agents = [[agent | {"mean_logprob": lp} for agent in votes(*answers, entropy=r)] for answers, r, lp in rounds]
    (debate,) = debates({"rounds": [{"agents": each} for each in agents]})
    split = math.log(3) - 2 / 3 * math.log(2)
    expected = {
        "last_agreement": 1,
        "mean_agreement": 7 / 9,
        "static_joint": (2 * 2 / 3 + 4 * 2 / 3 + 4) / 10,
        "ewma": (2 / 3 + 2 / 3 + 0.7 * 2 / 3 + 0.3) / 3,
        "slope": 1 / 6,
        "switches": -1,
        "agent_switches": -2,
        "time_to_consensus": -3,
        "answer_entropy": -2 * split / 3,
        "predictive_entropy": -0.25,
        "mean_entropy": -1 / 3,
        "log_likelihood": -0.3,
        "mean_log_likelihood": -0.6,
    }
    assert {name: ESTIMATORS[name](debate) for name in expected} == pytest.approx(expected)


def test_weighted_areas_equal_those_of_the_resample_written_out():
    random = np.random.default_rng(1)
    scores, right = random.integers(8, size=200) / 7, random.random(200) < 0.6
    weights = metrics.resamples([str(n // 4) for n in range(200)])[0]
    assert (weights.reshape(-1, 4) == weights[::4, None]).all()
    drawn, labels = np.repeat(scores, weights), np.repeat(right, weights)
    ranked = labels[np.argsort(-drawn, kind="stable")]
    expected = (roc_auc_score(labels, drawn), np.mean(ranked.cumsum() / np.arange(1, len(ranked) + 1)))
    assert metrics.Ranking(scores + random.random(200) * 1e-15, right).areas(weights) == pytest.approx(expected)


def test_it_says_when_sauce_is_no_better_than_chance():
    lines = [{"gold": "AB"[n % 2], "rounds": [{"agents": votes(*["AAA", "AAC"][n // 2 % 2])}]} for n in range(80)]
    summary = evaluate(debates(*lines)).summary
    assert summary.estimators["sauce"].auroc == 0.5 and any("no better than chance" in note for note in summary.notes)


def test_a_judgement_labels_only_the_rounds_that_it_speaks_of():
    rounds = [{"agents": votes(*answers)} for answers in ("AAB", "BBA")]
    labels = [{"gold": "A"}, {"answer": "B", "correct": False}, {"answer": "B", "correct": True}]
    told = [[each.right_at(1), each.right_at(2)] for each in debates(*({"rounds": rounds} | label for label in labels))]
    assert told == [[True, False], [None, False], [False, True]]


def test_a_settings_file_overrides_the_logs_own():
    line = {"gold": "A", "settings": {"min_support": 0.9}, "rounds": [{"agents": votes(*"AAB")}]}
    assert evaluate(debates(line)).summary.policy.accepted_error is None
    assert evaluate(debates(line, min_support=0.5)).summary.policy.accepted == 1


def test_the_authors_format_is_scored_from_its_signals():
    def record(number, gold, consensus, agreement):
        signals = {"agreement": agreement, "token_entropy": [0.4, 0.2, 0.1]}
        ids = {"record_uid": f"r{number}", "question_uid": f"q{number}", "protocol": "debate", "num_agents": 3}
        return ids | {"answer": gold, "consensus_answer": consensus, "signals": signals, "round_outputs": []}

    cases = [
        ("(B)", "\\text{B}", [2 / 3, 1, 1]),
        ("\\frac{\\sqrt2}{2}", "1/\\sqrt{2}", [1, 1, 1]),
        ("B", None, [1 / 3] * 3),
    ]
    evaluated = evaluate(debates(*(record(number, *case) for number, case in enumerate(cases))))
    assert list(evaluated.right) == [True, True, False]
    assert evaluated.scores["sauce"][0] == pytest.approx(0.625135, abs=1e-6)
    assert evaluated.summary.policy is None and "support" in evaluated.summary.unavailable
    assert "too few to tell" in render(evaluated, ["authors"])
    many = evaluate(debates(*(record(number, *cases[number % 2 * 2]) for number in range(20))))
    assert render(many, ["authors"]).count("<svg") == 2


@pytest.mark.slow
def test_the_report_has_five_charts_and_loads_nothing():
    page = render(evaluate(read_debates(numbered_lines(data("debates/smollm2-arithmetic.jsonl.gz")))), ["<b>.jsonl"])
    assert page.count('class="chart"') == 5 and "&lt;b&gt;.jsonl" in page
    assert "src=" not in page and 'href="http' not in page
