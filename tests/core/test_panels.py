"""A panel with no calibration decides as one round of everyone does."""

import gzip
import json
import random

import pytest

from saucepan import Conflict, Invalid, Tracker
from tests.harness.shared import data

TEN = list("abcdefghij")

# Settings, and replies to draw from. Some agree only by a matcher, some are guesses, and some abstain.
KINDS = [
    ({"answer_kind": "choice"}, ["A", "B", "C", "I cannot say."]),
    ({"answer_kind": "number"}, ["7", "I had 3 and then 7 of them", "8", "The answer is 9."]),
    ({"answer_kind": "number"}, ["5", "5 mg", "5 g", "6", "6 mg"]),
    ({"answer_kind": "number", "tolerance": 1}, ["1", "2", "3", "4"]),
    ({"answer_kind": "json", "answer_fields": ["n"], "tolerance": 1}, ['{"n": 1}', '{"n": 2, "x": 0}', '{"n": 3}']),
    (
        {"answer_kind": "meaning", "question": "Where was it signed?"},
        ["Paris", "It was signed in Paris.", "Rome", "In Rome", "Not in Paris"],
    ),
]


def random_case(chance):
    """Return a gate with its reading settings, and each member's reply."""
    settings, texts = chance.choice(KINDS)
    settings = settings | {
        "min_support": chance.choice([None, 0.2, 0.5, 0.7, 0.7, 1.0]),
        "min_confidence": chance.choice([None, None, None, 0.0, 0.2, 0.5]),
        "filter": chance.choice([None, None, {"mu0": 0.9}, {"mu0": 0.3, "v0": 5.0}]),
    }
    weights = [chance.random() ** 3 for _ in texts]

    def reply():
        if chance.random() < 0.1:
            return {"error": "timed out"}
        return {"text": chance.choices(texts, weights)[0], "entropy": chance.choice([None, 0.0, 0.1, 0.4, 30.0])}

    return settings, {name: reply() for name in TEN[: chance.randint(1, 10)]}


def follow(tracker, replies):
    while tracker.ask:
        verdict = tracker.add_round({name: replies[name] for name in tracker.ask})
    return verdict


def asked(tracker):
    return [[agent.agent for agent in verdict.agents] for verdict in tracker.rounds]


def panel(names=TEN, **settings):
    return Tracker(protocol="panel", agents=names, **settings)


@pytest.mark.slow
def test_following_ask_gives_the_decision_and_answer_of_asking_everyone():
    chance, ended_early = random.Random(0), {"stop": 0, "escalate": 0}
    for _ in range(1500):
        settings, replies = random_case(chance)
        everyone = Tracker(max_rounds=1, **settings).add_round(replies)
        steps = chance.choice([1, 2, 3, 10])
        tracker = panel(list(replies), min_rounds=chance.choice([1, 1, steps]), max_rounds=steps, **settings)
        verdict = follow(tracker, replies)
        assert (verdict.action, verdict.answer) == (everyone.action, everyone.answer), (settings, replies)
        assert verdict.round <= steps and verdict.gate.passed == tracker.gate().passed == everyone.gate.passed
        if sum(map(len, asked(tracker))) < len(replies):
            ended_early[verdict.action] += 1
        else:
            assert (verdict.votes, verdict.confidence) == (everyone.votes, everyone.confidence), (settings, replies)
            assert (verdict.support, verdict.fields) == (everyone.support, everyone.fields)
    assert min(ended_early.values()) > 50


def test_members_posted_in_another_order_give_the_same_decision():
    chance = random.Random(1)
    for _ in range(500):
        replies = {name: chance.choice("AAAB?") for name in TEN[: chance.randint(2, 10)]}
        settings = {"answer_kind": "choice", "min_support": chance.choice([None, 0.7])}
        everyone = Tracker(max_rounds=1, **settings).add_round(replies)
        tracker, left = panel(list(replies), max_rounds=10, **settings), list(replies)
        while tracker.ask:
            names = chance.sample(left, chance.randint(1, len(left)))
            names = tracker.ask if set(names) <= set(tracker.ask) else names
            verdict = tracker.add_round({name: replies[name] for name in names})
            left = [name for name in left if name not in names]
        assert (verdict.action, verdict.answer) == (everyone.action, everyone.answer), replies


@pytest.mark.parametrize(
    ("answers", "steps", "reason"),
    [
        ("AAAAAAABBB", ["abcdefg"], "gate_passed"),
        ("AAAAAABAAB", ["abcdefg", "hi"], "gate_passed"),
        ("AAAAABBBBA", ["abcdefg", "hi"], "gate_unreachable"),
        # The last member could tie the vote, and a tie goes to the answer of the first member listed.
        ("BAAAAABBBB", ["abcdefg", "hi", "j"], "out_of_rounds"),
    ],
)
def test_a_panel_ends_once_the_rest_cannot_matter(answers, steps, reason):
    tracker = panel()
    verdict = follow(tracker, dict(zip(TEN, answers, strict=True)))
    assert (["".join(step) for step in asked(tracker)], verdict.reason, verdict.ask) == (steps, reason, ())


def test_votes_add_up_and_the_whole_panel_is_the_team():
    tracker = panel()
    tracker.add_round(dict(zip(TEN, "AAAAABB", strict=False)))
    verdict = tracker.add_round({"h": "A", "i": "B"})
    nine_of_ten = Tracker(team_size=10).add_round(list("AAAAABBAB"))
    assert (verdict.round, verdict.votes, verdict.support, verdict.ask) == (2, {"A": 6, "B": 3}, 0.6, ("j",))
    assert verdict.confidence == nine_of_ten.confidence


def test_the_gate_fails_while_the_rest_could_change_the_answer():
    tracker = panel(min_support=0.3)
    verdict = tracker.add_round(dict(zip(TEN, "AAAABB", strict=False)))
    assert [(check.check, check.value) for check in verdict.gate.failed] == [("unasked", 4)]
    assert verdict.action == "continue" and not tracker.gate(min_support=None).passed


def test_a_stricter_gate_allows_for_the_members_that_were_never_asked():
    tracker = panel()
    verdict = follow(tracker, dict.fromkeys(TEN, "A"))
    assert verdict.confidence > 0.1 and tracker.gate().passed
    assert [check.check for check in tracker.gate(min_confidence=0.1).failed] == ["unasked"]


def test_an_asked_member_that_is_missing_abstains_and_may_answer_later():
    tracker = panel()
    first = tracker.add_round(dict.fromkeys("abcdef", "A"))
    assert (first.agents[-1].agent, first.agents[-1].answer, first.ask) == ("g", None, ("h", "i"))
    assert "missing_agents" in [warning.code for warning in first.warnings]
    assert tracker.add_round(dict.fromkeys("fedcba", "A"), round=1) == first
    assert tracker.add_round({"g": "A"}).action == "stop"


def test_the_cost_is_known_again_once_a_missing_member_has_answered():
    tracker, reply = panel(), {"answer": "A", "cost": 0.5}
    assert tracker.add_round(dict.fromkeys("abcdef", reply)).cost is None
    assert tracker.add_round({"g": reply}).cost == 3.5


def test_a_retry_with_other_members_is_a_conflict():
    tracker = panel()
    tracker.add_round(dict.fromkeys("abcdefg", "A"))
    with pytest.raises(Conflict):
        tracker.add_round(dict.fromkeys("abcdefh", "A"), round=1)


def test_an_audited_panel_asks_everyone():
    assert panel(audit_rate=1).ask == tuple(TEN)
    verdict = panel(audit_rate=1).add_round(dict.fromkeys("abcdefg", "A"))
    assert (verdict.reason, verdict.ask, verdict.decision.action) == ("audit", ("h", "i", "j"), "stop")


def test_a_debate_asks_for_nobody():
    tracker = Tracker()
    assert tracker.ask is None and tracker.add_round(["A", "B"]).ask is None


@pytest.mark.parametrize(
    ("replies", "complaint"),
    [({"h": "A", "z": "A"}, "'z', which is not in the panel"), ({"a": "A"}, "answered already"), (["A"], "name each")],
)
def test_a_stranger_or_a_second_answer_is_refused(replies, complaint):
    tracker = panel()
    first = tracker.add_round(dict(zip(TEN, "AAAAAAB", strict=False)))
    with pytest.raises(Invalid, match=complaint):
        tracker.add_round(replies)
    assert tracker.rounds == (first,)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"protocol": "panel"}, "agents is required"),
        ({"agents": ["a"]}, "needs protocol panel"),
        ({"protocol": "panel", "agents": ["a", "b", "a"]}, "'a' twice"),
        ({"protocol": "panel", "agents": []}, "agents"),
        ({"protocol": "panel", "agents": ["a", "b"], "team_size": 3}, "team_size"),
    ],
)
def test_a_panel_that_cannot_run_is_refused(settings, complaint):
    with pytest.raises(Invalid, match=complaint):
        Tracker(**settings)


@pytest.mark.slow
def test_the_medical_panel_decides_as_everyone_does_for_half_the_cost():
    spent = full = 0.0
    with gzip.open(data("panels/medical.jsonl.gz")) as lines:
        for line in lines:
            replies = {agent["agent"]: agent for agent in json.loads(line)["rounds"][0]["agents"]}
            everyone = Tracker(answer_kind="choice", max_rounds=1).add_round(replies)
            tracker = panel(list(replies), answer_kind="choice")
            verdict = follow(tracker, replies)
            assert (verdict.action, verdict.answer) == (everyone.action, everyone.answer) and verdict.round <= 3
            spent += sum(replies[name]["cost"] for step in asked(tracker) for name in step)
            full += sum(reply["cost"] for reply in replies.values())
    assert spent / full < 0.5


def test_the_message_counts_only_the_members_that_were_asked():
    tracker = Tracker(protocol="panel", agents=["a", "b", "c"], min_support=0.6)
    assert tracker.add_round({"a": "B", "b": "B"}).message.startswith("2 of 2 asked answer B")
