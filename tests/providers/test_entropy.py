import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saucepan import Tracker
from tests.harness.replies import read

ENTRY = {"token": "4", "logprob": -0.3, "top_logprobs": [{"logprob": -0.3}, {"logprob": -1.4}]}


def chat(logprobs):
    return {"choices": [{"message": {"content": "4"}, "logprobs": logprobs}]}


rows = st.lists(st.lists(st.floats(-30, 0) | st.sampled_from([None, -9999.0]), max_size=6), max_size=8)


@given(rows, st.none() | st.integers(2, 6))
def test_entropy_equals_the_plain_formula(rows, top_k):
    rows = [*rows, [-1.0, -2.0]]
    entropies = []
    for row in rows:
        if kept := sorted((value for value in row if value is not None and value > -9999), reverse=True)[:top_k]:
            total = sum(map(math.exp, kept))
            entropies.append(-sum(math.exp(value) / total * math.log(math.exp(value) / total) for value in kept))
    (agent,) = read({"text": "4", "logprobs": rows}, top_k=top_k).agents
    assert (agent.entropy, agent.tokens) == (pytest.approx(sum(entropies) / len(entropies), abs=1e-12), len(entropies))


def test_thin_coverage_and_mixed_k_warn():
    def codes(*agents, **settings):
        return [warning.code for warning in Tracker(**settings).add_round(agents).warnings]

    assert codes({"text": "so " * 200 + "\\boxed{4}", "logprobs": [[-1, -2]]}) == ["low_coverage"]
    assert codes({"response": chat({"content": [ENTRY, *[{"logprob": 0}] * 9]})}) == ["low_coverage"]
    two, five = ({"text": "4", "logprobs": [[-1] * k] * 2} for k in (2, 5))
    assert (codes(two, five), codes(two, five, top_k=2)) == (["mixed_top_k"], [])
    assert codes(five, {"text": "4", "logprobs": [[-1] * 5, [-1] * 6]}) == []


@pytest.mark.parametrize(
    ("logprobs", "doubt"),
    [([[0.9, 0.1]], "probabilities"), ([[0, -40]] * 30, "top_p"), ([[0, -40]] * 3, ""), ([[0, -8]] * 30, "")],
)
def test_logprobs_that_cannot_be_a_models_own_warn(logprobs, doubt):
    warnings = read({"text": "4", "logprobs": logprobs}).warnings
    assert [(each.code, doubt in each.message) for each in warnings] == [("odd_logprobs", True)] * bool(doubt)


@pytest.mark.parametrize("tokens", [300, 2**15])
@pytest.mark.parametrize("unusable", [[], [None], ["Infinity"], ["-Infinity"] * 8 + [None]])
def test_a_long_reply_has_the_entropy_of_its_tokens(tokens, unusable):
    rows = [[-1.0, -1.0]] * (tokens - 1) + [[-2.0, -2.0, *unusable]]
    assert read({"text": "4", "logprobs": rows}).entropy == pytest.approx(math.log(2))
