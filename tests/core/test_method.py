import pytest

from saucepan import Invalid, Tracker
from tests.harness.service import votes
from tests.harness.shared import assert_matches, raw_debates


def run(*rounds, entropy=0.3, **settings):
    tracker = Tracker(**settings)
    return [tracker.add_round(votes(*(a if a != "-" else None for a in r), entropy=entropy)) for r in rounds]


def test_the_authors_worked_example():
    tracker = Tracker()
    for answers, entropy in (("AAB", 0.4), ("AAA", 0.2), ("AAA", 0.1)):
        verdict = tracker.add_round(votes(*answers, entropy=entropy))
    assert verdict.confidence == pytest.approx(0.625135, abs=1e-6)


@pytest.mark.slow
def test_a_real_models_responses_give_the_expected_verdicts():
    for debate, expected in raw_debates():
        tracker = Tracker(**debate["settings"])
        for round, verdict in zip(debate["rounds"], expected, strict=True):
            assert_matches(tracker.add_round(round["agents"]), verdict)


@pytest.mark.parametrize(
    ("protocol", "entropy", "expected"),
    [("debate", 0.03, (0.92, 0.96, 0.98)), ("debate", 0.6, (0.35, 0.53, 0.80)), ("dylan", 0.1, (0.55, 0.50, 0.21))],
)
def test_unanimity_scores_by_preset_entropy_and_round(protocol, entropy, expected):
    verdicts = run(*["AAA"] * 15, entropy=entropy, protocol=protocol)
    assert [verdicts[index].confidence for index in (0, 2, 14)] == pytest.approx(expected, abs=0.005)


def test_support_follows_the_answer_and_confidence_does_not():
    steady, turned = run("AAA", "AAA")[-1], run("AAA", "BBB")[-1]
    assert steady.confidence == turned.confidence
    # The gains are 0.5205 and 0.4454, so B's μ are 0 and 0.4454, where 0.5205 and 0.7196 were possible.
    assert (steady.support, turned.support) == (1, pytest.approx(0.4454 / (0.5205 + 0.7196), abs=1e-4))


def test_an_absent_agent_abstains_in_debate_and_was_pruned_in_dylan():
    debate, dylan = (run("AAA", "AA", protocol=protocol)[-1] for protocol in ("debate", "dylan"))
    assert debate.agreement == dylan.agreement == pytest.approx(2 / 3)
    assert debate.support < dylan.support == 1


def test_a_round_with_no_answers_scores_one_vote_and_no_support():
    (verdict,) = run("---")
    assert (verdict.answer, verdict.agreement, verdict.support) == (None, pytest.approx(1 / 3), 0)
    assert [check.check for check in verdict.gate.failed] == ["min_votes", "min_support"]


def test_a_tie_goes_to_the_first_listed_and_never_passes():
    (verdict,) = run("CBAAB", min_support=None)
    assert (verdict.answer, [check.check for check in verdict.gate.failed]) == ("B", ["tie"])


def test_a_share_exactly_at_the_minimum_meets_it():
    assert all(run("AAAAAAABBB", entropy=entropy / 100)[0].gate.passed for entropy in range(100))


@pytest.mark.parametrize(
    ("rounds", "settings", "reasons"),
    [
        (["AAA"], {}, ["gate_passed"]),
        (["AAA", "AAA"], {"min_rounds": 2}, ["min_rounds", "gate_passed"]),
        (["AAB", "AAA"], {}, ["undecided", "gate_passed"]),
        (["ABC", "ABD", "ABE"], {}, ["undecided", "undecided", "out_of_rounds"]),
        (["ABC", "ABC"], {}, ["undecided", "gate_unreachable"]),
        (["AAB", "AAB"], {}, ["undecided", "undecided"]),
        (["AAA"], {"min_confidence": 0.99}, ["gate_unreachable"]),
        (["AAA"], {"min_confidence": 0.6}, ["undecided"]),
        (["---", "---"], {}, ["undecided", "undecided"]),
        (["A"], {}, ["gate_unreachable"]),
        (["AAA", "AAA", "AAA"], {"audit_rate": 1}, ["audit", "audit", "gate_passed"]),
        (["ABC", "ABC"], {"max_rounds": 1}, ["out_of_rounds", "out_of_rounds"]),
    ],
)
def test_the_policy(rounds, settings, reasons):
    assert [verdict.reason for verdict in run(*rounds, **settings)] == reasons


def test_a_final_round_never_continues():
    assert Tracker(min_rounds=3, audit_rate=1).add_round(votes(*"AAB"), final=True).action == "escalate"


def test_the_decision_is_the_first_advice_and_ignores_an_audit():
    for settings in ({}, {"audit_rate": 1}):
        decisions = [verdict.decision for verdict in run("AAB", "AAA", "BBB", **settings)]
        assert decisions[0] is None
        assert {(d.round, d.action, d.answer) for d in decisions[1:]} == {(2, "stop", "A")}


def test_about_the_audit_rate_of_sessions_is_audited():
    audited = [Tracker(f"q-{n}", audit_rate=0.2).add_round(votes(*"AAA")).reason == "audit" for n in range(1000)]
    assert 160 < sum(audited) < 240


def test_a_growing_team_warns_and_keeps_earlier_sizes():
    first, second = run("AA", "AAAA")
    assert (first.agreement, second.support, second.warnings[0].code) == (1, 1, "team_grew")
    with pytest.raises(Invalid, match="lists 4 agents, but team_size is 3"):
        run("AAAA", team_size=3)


def test_missing_logprobs_are_never_entropy_zero():
    partly = Tracker().add_round([{"answer": "A", "entropy": 0.8}, {"answer": "A"}])
    assert (partly.entropy, [(w.code, w.agent) for w in partly.warnings]) == (0.8, [("no_logprobs", "1")])
    wholly = Tracker().add_round([{"answer": "A"}])
    assert (wholly.entropy, [w.code for w in wholly.warnings]) == (0.3, ["no_logprobs", "assumed_entropy"])
    assert run("AA", entropy=None)[0].warnings == ()
    with pytest.raises(Invalid, match="assumed_entropy is null"):
        run("AA", entropy=None, assumed_entropy=None)


@pytest.mark.parametrize(
    ("settings", "pointer"),
    [
        ({"max_round": 3}, "/settings/max_round"),
        ({"min_rounds": 4}, "/settings/min_rounds"),
        ({"filter": {"lambda": 1}}, "/settings/filter/lambda"),
        ({"min_probability": 0.5}, "/settings/min_probability"),
        ({"min_support": float("nan")}, "/settings/min_support"),
        ({"top_k": 1}, "/settings/top_k"),
    ],
)
def test_a_bad_setting_is_named(settings, pointer):
    with pytest.raises(Invalid) as refusal:
        Tracker(**settings)
    assert refusal.value.pointer == pointer
