"""Which answers are one vote. The cases are model-labelled."""

import pytest

from saucepan import Tracker
from tests.harness.agreement import given, same


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "first", "second", "expected"),
    [
        ("number", "1e2000", "10e1999", True),
        ("number", "1" * 5000, "1" * 4999 + "2", False),
        ("number", "-0", "0.00", True),
        ("number", "½", "50e-2", True),
        ("number", "N/A", "N/A", False),
        ("auto", "3 or 4", "3", False),
        ("auto", "2x", "2", False),
        ("auto", "2xyz", "2", False),
        ("auto", "12 March", "12 April", False),
        ("auto", "10 am", "10 pm", False),
        ("auto", "20% increase", "20% decrease", False),
        ("auto", "12 apples", "12", True),
        ("auto", "120/80", "90/60", False),
        ("number", "120/80", "90/60", True),
        ("auto", "$(2,300)", "-$2,300", True),
        ("number", "(4.5%)", "4.5%", False),
        ("number", "5!", "5", False),
        ("auto", "50%", "50", False),
        ("math", "50\\%", "50", False),
        ("auto", "ls -R", "ls -r", False),
        ("text", "README.md", "readme.md", False),
        ("text", "getUser", "getuser", False),
        ("text", "rm build/.", "rm build/", False),
        ("meaning", "It is CO", "It is Co", False),
        ("text", "NO, MR McDONALD", "No, Mr McDonald", True),
        ("json", '{"name": "a", "arguments": {"q": "X y"}}', '{"name": "a", "arguments": {"q": "x y"}}', False),
        ("number", "٣", "3", True),
        ("math", "101_2", "101_3", False),
        ("math", "3:30", "1:10", False),
        ("math", "listen", "silent", False),
        ("math", "4 \\text{ p.m.}", "4 \\text{ a.m.}", False),
        ("choice", "B) Paris", "b", True),
        ("text", "Straße", "STRASSE", True),
        ("text", "ｐａｒｉｓ!", "Paris", True),
        ("math", "0.333333", "\\frac{1}{3}", False),
        ("math", "x = 0.333333", "\\frac13", False),
        ("math", "1.414214", "\\sqrt{2}", False),
        ("math", "2^{-30}", "2^{-31}", False),
        ("math", "2^{10}", "1,024", True),
        ("math", "-2^2", "4", False),
        ("math", "\\sqrt{4}", "2", True),
        ("math", "x = 2", "2", True),
        ("math", "2m", "2", False),
        ("math", "\\sqrt{8} \\text{ cm}", "2\\sqrt{2}", True),
        ("math", "5!", "5", False),
        ("math", "0.5x", "\\frac{x}{2}", True),
        ("math", "2\\frac{1}{2}", "2.5", True),
    ],
)
def test_comparing(kind, first, second, expected):
    assert same(kind, {"answer": first}, {"answer": second}) == expected


def test_long_answers_are_kept_short_and_compared_whole():
    long = "word " * 400
    verdict = Tracker(answer_kind="text").add_round([{"answer": long + end} for end in "aab"])
    assert list(verdict.votes.values()) == [2, 1]
    assert verdict.answer == long[:1000] and max(map(len, verdict.votes)) == 1000


def test_under_auto_an_answer_keeps_its_unit():
    assert Tracker().add_round(given("5", "5 mg", "7 milligrams")).votes == {"5 mg": 2, "7 milligrams": 1}
    assert Tracker().add_round(given("5 mg", "5", "5 g")).votes == {"5 mg": 1, "5": 1, "5 g": 1}


def test_under_number_units_are_shown_only_where_two_are_in_play():
    assert Tracker(answer_kind="number").add_round(given("5 mg", "5", "7 milligrams")).votes == {"5": 2, "7": 1}
    assert Tracker(answer_kind="number").add_round(given("5 mg", "5", "5 g")).votes == {"5 mg": 1, "5": 1, "5 g": 1}
    assert Tracker(answer_kind="number").add_round(given("-$5", "-5", "($5)")).votes == {"-5": 3}
    assert Tracker(answer_kind="number").add_round(given("0.5%", "0.5")).votes == {"0.5%": 1, "0.5": 1}
    assert Tracker(answer_kind="math").add_round(given("\\sqrt2 \\text{ cm}", "\\sqrt{2}")).votes == {"\\sqrt2": 2}


def test_a_bare_number_leaves_its_vote_when_a_second_unit_comes_into_play():
    tracker = Tracker()
    first = tracker.add_round(given("5", "5 mg", "9"))
    assert tracker.add_round(given("5", "5 mg", "5 g")).votes == {"5": 1, "5 mg": 1, "5 g": 1}
    assert tracker.add_round(given("5", "5 mg", "9"), round=1).votes == first.votes == {"5 mg": 2, "9": 1}


def test_a_spelling_of_two_units_joins_one_only_while_the_other_is_absent():
    assert list(Tracker().add_round(given("5 pounds", "5 lb")).votes.values()) == [2]
    assert list(Tracker().add_round(given("5 pounds", "5 lb", "£5")).votes.values()) == [1, 1, 1]


def test_a_tolerance_is_measured_from_the_number_that_began_the_vote():
    tracker = Tracker(tolerance=0.1)
    assert tracker.add_round(given(0.3, 0.4, 0.5)).votes == {"0.3": 2, "0.5": 1}
    assert tracker.add_round(given(0.4, 0.2, 0.55, 0.61)).votes == {"0.3": 2, "0.5": 1, "0.61": 1}


@pytest.mark.parametrize(
    ("settings", "votes", "answer", "passes"),
    [
        ({}, ["5 mg"] * 3, "5", True),
        ({}, ["5 mg"] * 3, "5 g", False),
        ({}, ["5", "5", "5 mg"], "5 g", False),
        ({}, ["5 mg"] * 3 + ["7 g"], "5", True),
        ({}, ["5 mg"] * 3 + ["5 g"], "5", False),
        ({"tolerance": 0.5}, [7, 7.4, 7.4], "6.5", True),
        ({"tolerance": 0.5}, [7, 7.4, 7.4], "7.8", False),
        ({"answer_kind": "json", "tolerance": 0.5}, [{"a": 7}] * 3, '{"a": 7.5}', True),
        ({"answer_kind": "json"}, [{"a": 7}] * 3, '{"a": 7.5}', False),
        ({"answer_kind": "math"}, ["2x"] * 3, "x+x", True),
        ({"answer_options": {"A": "Paris", "B": "Lyon"}}, ["B"] * 3, "lyon", True),
    ],
)
def test_the_gate_compares_its_answer_as_votes_are_compared(settings, votes, answer, passes):
    tracker = Tracker(**settings)
    tracker.add_round(given(*votes))
    assert tracker.gate(answer=answer).passed == passes
