"""Symbolic comparison, in its child process."""

import itertools

import pytest

from saucepan import Tracker
from saucepan.answers.matching import formulas
from tests.harness.agreement import given, same

SLOW = "9^{9^{9^9}}"


def test_a_formula_keeps_its_identity_and_spelling_across_rounds():
    tracker = Tracker(answer_kind="math")
    tracker.add_round([{"answer": "1/2"}, {"answer": "(x+1)^2"}])
    verdict = tracker.add_round([{"answer": "x^2+2x+1"}, {"answer": "0.5"}])
    assert verdict.votes == {"(x+1)^2": 1, "1/2": 1}
    assert tracker.add_round([{"answer": "x^2+2x+1"}, {"answer": "0.5"}], round=2) == verdict


@pytest.mark.parametrize("order", list(itertools.permutations(["x=3", "y=3", "3"])))
def test_two_formulas_that_differ_are_not_joined_by_a_third_that_equals_both(order):
    assert sorted(Tracker(answer_kind="math").add_round([{"answer": each} for each in order]).votes.values()) == [1, 2]


def test_after_a_timeout_the_other_formulas_are_compared_in_the_next_round():
    tracker, agents = Tracker(answer_kind="math"), given(SLOW, "2x", "x+x")
    verdict = tracker.add_round(agents)
    assert (len(verdict.votes), verdict.warnings[-2].code) == (3, "math_timeout")
    for later in (tracker.add_round(agents), tracker.add_round(given(SLOW, "2x", "3x-x"))):
        assert later.votes == {"2x": 2, SLOW: 1}
        assert "math_timeout" not in [warning.code for warning in later.warnings]
    assert tracker.add_round(agents, round=1) == verdict
    assert same("math", {"answer": "2x"}, {"answer": "x+x"})


def test_math_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(formulas, "is_installed", lambda: False)
    with pytest.raises(ValueError, match=r'pip install "\.\[math\]"'):
        Tracker(answer_kind="math")
