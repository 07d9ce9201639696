"""What `evaluate` says of calls, costs, segments and the simple alternatives."""

import pytest

from saucepan.analysis import tables
from saucepan.analysis.alternatives import compare
from saucepan.analysis.evaluating import evaluate
from saucepan.analysis.report import render
from tests.harness.panels import debates_of, public_panel

PANEL = {"protocol": "panel", "agents": tuple("vwxyz"), "min_support": 0.6}


def line(*rounds, gold="A", costs=(1, 1, 1, 3, 4), **settings):
    agents = [
        [{"agent": name, "answer": answer, "cost": cost} for name, answer, cost in zip("vwxyz", each, costs)]  # noqa: B905
        for each in rounds
    ]
    return {"gold": gold, "settings": settings, "rounds": [{"agents": each} for each in agents]}


def test_a_panel_that_was_asked_in_full_is_replayed_as_ask_says():
    # Three equal votes end the first. The second goes on to y and then to z.
    summary = evaluate(debates_of([line("AAABB"), line("AABBA")], **PANEL)).summary
    policy, everyone = summary.policy, summary.rules["every_round"]
    assert (policy.accepted, policy.calls_saved, policy.cost, policy.cost_saved) == pytest.approx((1, 0.2, 6.5, 0.35))
    assert (everyone.calls_saved, everyone.cost, everyone.cost_saved) == (0, 10, 0)


def test_what_the_members_that_were_never_asked_would_have_cost_is_unknown():
    policy = evaluate(debates_of([line("AAA") | {"cut_short": True}], **PANEL)).summary.policy
    assert (policy.calls_saved, policy.cost, policy.cost_saved) == (pytest.approx(0.4), 3, None)


def test_a_debate_saves_the_calls_after_its_decision_and_an_unknown_cost_is_null():
    policy = evaluate(debates_of([line("AAA", "AAA", "AA")])).summary.policy
    assert (policy.calls_saved, policy.cost, policy.cost_saved) == (5 / 8, 3, 5 / 8)
    policy = evaluate(debates_of([line("AAA", "AAA", costs=(1, 1, None))])).summary.policy
    assert (policy.calls_saved, policy.cost, policy.cost_saved) == (0.5, None, None)


def test_each_segment_has_its_own_error_and_its_name_stays_text():
    easy, hard = [line("AAA", segment="easy")] * 60, [line("AAA", gold=gold, segment="<b>") for gold in "AB" * 10]
    evaluated = evaluate(debates_of([*hard, *easy, line("AAA")]))
    errors = {name: (each.debates, each.accepted_error) for name, each in evaluated.summary.segments.items()}
    assert errors == {"easy": (60, 0), "<b>": (20, 0.5)}
    page = render(evaluated, [])
    assert "segment &lt;b&gt;: 50.0%" in page and "<b>" not in page


def test_it_says_where_an_alternative_wins():
    # The first agent is always right, so asking three is a waste.
    summary = evaluate(debates_of([line("AAA", "AAA")] * 200, max_rounds=2)).summary
    policies = summary.comparison.policies
    assert [(each.accepted, each.calls) for each in policies.values()] == [(1, 3), (1, 1), (1, 6), (1, 3)]
    assert summary.comparison.winners == ["best_member"]
    assert "Best single member (v) wins: it accepts 100.0% for 17% of the cost." in tables.findings(summary)


def test_where_escalating_has_a_price_the_lower_total_wins():
    # The first agent alone accepts nothing here, and round 1 settles half of the questions for half of the cost.
    lines = [line("AAA", "AAA"), line("BBA", "AAA"), line("BAB", "AAA"), line("AAA", "AAA")] * 75
    winners = [compare(debates_of(lines, max_rounds=2, escalation_cost=cost), 0.1, 0.9).winners for cost in (0.1, 100)]
    assert winners == [["first_round_unanimity"], []]


def test_an_alternative_that_errs_too_often_is_not_certified():
    lines = [line("AAA", "AAA"), line("BBB", "ABC")] * 150
    policies = compare(debates_of(lines, max_rounds=2), 0.1, 0.9).policies
    assert policies["first_round_unanimity"] is None and policies["best_member"] is None
    assert policies["plain_vote"].accepted_error == 0 and 0.4 < policies["plain_vote"].accepted < 0.6


@pytest.mark.slow
def test_on_a_public_panel_the_plan_accepts_more_than_each_alternative():
    logged, settings = public_panel("panels/medical")
    comparison = compare(debates_of(logged, **settings), 0.1, 0.9)
    ours, *others = comparison.policies.values()
    assert comparison.winners == [] and all(ours.accepted > other.accepted for other in others if other)
