"""Fitting and certifying plans, and the bounds at which a debate gives up."""

import functools
import random

import msgspec
import pytest

from saucepan import Client, Profile, Tracker
from saucepan.certify.calibrating import calibrate
from saucepan.certify.certifying import replay
from tests.harness.panels import debates_of, follow, is_certified, public_panel, replies
from tests.harness.shared import lines


@functools.cache
def panel(name):
    logged, settings = public_panel(name, 1600)
    return logged, settings, debates_of(logged, **settings)


def planned(name, target=0.1, **more):
    """Return the profile as it would be read from its file."""
    logged, settings, debates = panel(name)
    profile = calibrate(debates_of(logged, **settings | more) if more else debates, Profile(), target).profile
    return msgspec.json.decode(msgspec.json.encode(profile), type=Profile)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least_accepted", "most_spent"),
    [
        ("juries/winogrande", 0.6, 0.65),
        ("panels/boolq", 0.55, 0.65),
        pytest.param("panels/medical", 0.7, 0.75, marks=pytest.mark.slow),
    ],
)
def test_what_was_certified_is_what_a_tracker_does(name, least_accepted, most_spent):
    (logged, _, debates), profile = panel(name), planned(name)
    certified = replay(debates, profile.calibration)
    for line, step, accepted, right in zip(logged[:400], certified.round, certified.accepted, certified.right):  # noqa: B905
        verdict, steps = follow(Tracker(profile=profile), replies(line))
        assert (len(steps), verdict.action == "stop", verdict.answer == line["gold"]) == (step, accepted, right)
        assert is_certified(verdict)
    assert certified.accepted.mean() >= least_accepted and 1 - certified.right[certified.accepted].mean() <= 0.1
    assert certified.result(debates).spent <= most_spent
    shares = [(certified.round > index).mean() for index in range(len(profile.calibration.plan.steps))]
    assert [step.share for step in profile.calibration.plan.steps] == pytest.approx(shares, abs=1e-4)


@pytest.mark.slow
def test_a_client_that_follows_ask_through_the_service_gets_what_was_certified(plain):
    (logged, _, debates), profile = panel("panels/boolq"), planned("panels/boolq")
    certified, reasons = replay(debates[:60], profile.calibration), set()
    with Client(plain.url) as client:
        client.put_profile("boolq", profile)
        for line, step, accepted in zip(logged[:60], certified.round, certified.accepted, strict=True):
            verdict, steps = follow(client.session(profile="boolq"), replies(line))
            assert (len(steps), verdict.action == "stop") == (step, accepted)
            assert is_certified(verdict) and not verdict.degraded
            reasons.add(verdict.reason)
    assert {"gate_passed", "gate_unlikely"} <= reasons and len(set(certified.round)) > 1


def invented(count, accuracies, costs=(None, None, None)):
    """Return a panel of independent members, who choose among four options."""
    chance = random.Random(0)
    for _ in range(count):
        gold, *others = chance.sample("ABCD", 4)
        answers = [gold if chance.random() < accuracy else chance.choice(others) for accuracy in accuracies]
        agents = [{"agent": n, "answer": a, "cost": c} for n, a, c in zip("xyz", answers, costs, strict=True)]
        yield {"gold": gold, "rounds": [{"agents": agents}]}


def plan_for(logged, target=0.1, **settings):
    settings |= {"protocol": "panel", "agents": tuple("xyz"), "answer_kind": "choice"}
    return calibrate(debates_of(logged, **settings), Profile(**settings), target)


def test_it_says_when_one_model_is_enough():
    profile, notes = plan_for(invented(600, (0.5, 0.98, 0.5)))
    assert [step.agents for step in profile.calibration.plan.steps] == [("y",)]
    assert "One model is enough: y." in " ".join(notes)
    assert Tracker(profile=profile).add_round({"y": "A"}).action == "stop"


def test_of_two_members_that_are_good_enough_the_cheaper_is_asked():
    for costs, cheaper in (((0.01, 0.001, 0.01), "y"), ((0.01, 0.01, 0), "z")):
        (step,) = plan_for(invented(600, (0.5, 0.98, 0.98), costs)).profile.calibration.plan.steps
        assert (step.agents, step.cost) == ((cheaper,), pytest.approx(min(costs)))


def test_a_dear_member_is_asked_only_if_escalating_costs_more():
    logged = list(invented(900, (0.8, 0.8, 0.97), (0.001, 0.001, 0.1)))
    for escalation_cost, asked in ((0.01, {"x", "y"}), (10, {"x", "y", "z"})):
        steps = plan_for(logged, escalation_cost=escalation_cost).profile.calibration.plan.steps
        assert {name for step in steps for name in step.agents} == asked and "z" not in steps[0].agents


def test_the_plan_has_at_most_max_rounds_steps():
    logged = list(invented(900, (0.8, 0.8, 0.8)))
    assert [len(plan_for(logged, max_rounds=n).profile.calibration.plan.steps) for n in (1, 2)] == [1, 2]


def test_the_one_round_of_a_jury_does_not_limit_the_steps():
    logged = [line | {"settings": {"max_rounds": 1}} for line in invented(900, (0.8, 0.8, 0.8))]
    assert len(plan_for(logged).profile.calibration.plan.steps) > 1


def test_a_member_that_reasons_for_longer_when_wrong_is_accepted_when_brief():
    logged = list(invented(600, (0.25, 0.7, 0.25)))
    for number, line in enumerate(logged):
        member = replies(line)["y"]
        member["output_tokens"] = number % 300 + (100 if member["answer"] == line["gold"] else 400)
    profile, notes = plan_for(logged)
    brief, long, unknown = (
        Tracker(profile=profile).add_round({"y": {"answer": "A", "output_tokens": tokens}})
        for tokens in (150, 650, None)
    )
    assert (brief.action, long.action) == ("stop", "escalate")
    assert not is_certified(unknown) and "output_tokens from y" in " ".join(notes)


def test_members_that_guess_get_no_certificate():
    assert plan_for(invented(600, (0.3, 0.3, 0.3))).profile is None


def test_labels_that_only_judge_one_answer_are_enough():
    logged = list(invented(600, (0.5, 0.98, 0.5)))
    for line in logged:
        answer = replies(line)["y"]["answer"]
        line |= {"answer": answer, "correct": answer == line.pop("gold")}
    assert plan_for(logged).profile.calibration.plan.steps[0].agents == ("y",)


def test_weights_alone_choose_the_leader_and_lift_no_check():
    profile, _ = plan_for(invented(300, (0.4, 0.98, 0.4)), target=None)
    verdict, steps = follow(Tracker(profile=profile), dict(zip("xyz", "ABA", strict=True)))
    assert (steps, verdict.answer, verdict.action) == ([list("xyz")], "B", "escalate")


@pytest.mark.slow
def test_a_certified_debate_gives_up_on_hopeless_questions_as_it_was_replayed():
    logged = lines("debates/dylan-math-gpt-3.5.jsonl.gz")
    debates = debates_of(logged)
    profile = calibrate(debates, Profile(), 0.15).profile
    certified = replay(debates, profile.calibration)
    live = [debate.session for debate in debates_of(logged, profile)]
    assert [(each.decided_round, each.decided_action == "stop") for each in live] == list(
        zip(certified.round, certified.accepted, strict=True)
    )
    assert sum(each.rounds[0].reason == "gate_unlikely" for each in live) > len(live) / 4
    assert certified.accepted.mean() >= 0.23 and certified.result(debates).calls_saved >= 0.22
