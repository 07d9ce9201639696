import json

import numpy as np
import pytest

from saucepan import Invalid
from saucepan.analysis import matu
from saucepan.analysis.embedding import Embedder
from saucepan.analysis.logs import read_debates
from tests.harness.processes import saucepan

MODEL = "Xenova/all-MiniLM-L6-v2"


def test_with_one_turn_an_agent_the_errors_are_those_of_the_truncated_svd():
    rows = np.random.default_rng(0).normal(size=(3, 40)) * [[1], [5], [9]] + 2
    singular = np.linalg.svd(rows / np.linalg.norm(rows, axis=1, keepdims=True), compute_uv=False)
    expected = sum(np.linalg.norm(singular[rank:]) / np.sqrt(3) for rank in range(1, 51))
    assert matu.uncertainty([row[None] for row in rows]) == pytest.approx(expected, abs=0.01)


def test_the_ranks_that_are_skipped_would_add_nothing():
    slices = list(np.random.default_rng(0).normal(size=(2, 2, 64)))
    # Such a fit is exact, unless rounding makes its system singular, which depends on the processor.
    assert {round(matu.relative_error(slices, rank), 3) for rank in (5, 6, 8, 12, 50)} - {1} == {0}


def test_a_fit_that_fails_counts_one():
    assert matu.relative_error([np.zeros((2, 8)), np.zeros((2, 8))], 2) == 1


def test_turns_are_gathered_by_agent_from_texts_and_responses():
    choices = [{"index": n, "message": {"content": text}} for n, text in enumerate(["a1", "b1"])]
    first = [{"response": {"object": "chat.completion", "choices": choices}}, {"answer": "A"}]
    second = [{"text": "a2"}, {"text": " "}, {"text": "c2"}]
    line = json.dumps({"rounds": [{"agents": first}, {"agents": second}]}).encode()
    assert read_debates([("log", line)], keep_texts=True)[0].turns == (("a1", "a2"), ("b1",), ("c2",))


@pytest.mark.slow
def test_evaluate_ranks_agents_that_say_the_same_above_those_that_differ(tmp_path):
    alike = ["The capital of France is Paris.", "Paris is the French capital.", "France's capital city is Paris."]
    unlike = ["The capital of France is Paris.", "Bake the bread for an hour.", "Seven is a prime number."]
    lines = [
        {"gold": gold, "rounds": [{"agents": [{"text": text, "answer": "A"} for text in texts]}]}
        for gold, texts in (("A", alike), ("B", unlike))
    ]
    (log := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = saucepan("evaluate", log, "--matu", "--json")
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["estimators"]["matu"]["auroc"], result["estimators"]["sauce"]["auroc"]) == (1, 0.5)
    assert "2/2" in run.stderr.partition("matu")[2]
    assert any(MODEL in note and "one matrix for each agent" in note for note in result["notes"])


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(Invalid, match=r"cannot use the embedding model .* has a sentence encoder's tokenizer\.json"):
        Embedder(str(tmp_path))
