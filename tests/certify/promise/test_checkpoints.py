import pytest
from scipy.stats import binom

from saucepan.certify.checkpoints import risk
from saucepan.core.digests import hash_fraction, is_for_fitting
from saucepan.core.promise.records import next_checkpoint
from saucepan.core.settings import RetentionOptions
from tests.harness.promise_loop import Loop, codes, gold, holding, labelled, promised, team, wrong


def test_the_checkpoints_share_a_risk_of_one_in_ten():
    schedule = [250 * 2**doubling for doubling in range(40)]
    assert [next_checkpoint(after) for after in (0, 249, 250, 4000)] == [250, 250, 500, 8000]
    assert [risk(labels) * 60 for labels in schedule[:7]] == pytest.approx([1, 1, 1, 1, 1, 1 / 2, 1 / 4])
    assert sum(map(risk, schedule)) == pytest.approx(0.1)


def test_a_gate_is_certified_at_the_checkpoint_and_not_before():
    loop = Loop(promised())
    first, *_ = labelled(loop, 249)
    assert (first.decided_action, codes(first)) == ("escalate", ["uncertified"])
    view = loop.step()
    assert (view.state, view.labels, view.wrong, view.labels_needed, loop.tested) == ("collecting", 249, 24, 1, [])
    # At each end of the interval, the labels are a twentieth as likely as under a uniform mixture, which gives 1 / 250.
    assert binom.pmf(24, 249, view.error) == pytest.approx([1 / 250 / 20] * 2)
    labelled(loop, 1)
    assert (loop.step().state, loop.profile.version, loop.profile.min_support) == ("holding", 2, None)
    assert [loop.post(team(answers)).decided_action for answers in ("AAA", "AAB")] == ["stop", "escalate"]


def test_a_checkpoint_is_tested_at_its_share_of_the_risk():
    """With 6 in 100 wrong, about 175 held-out answers pass at a risk of 1 in 10, and fail at 1 in 60."""
    loop = Loop(promised())
    for number in range(250):
        loop.label(loop.post(team()), gold("AB"[number % 17 == 0]))
    tested = [session for session in loop.sessions.values() if not is_for_fitting(session.id)]
    assert 1 / 60 < binom.cdf(sum(not each.is_right(1) for each in tested), len(tested), 0.1) < 0.1
    view = loop.step()
    assert (view.state, loop.tested, view.next_checkpoint) == ("collecting", [250], 500)
    assert view.labels_needed in (250, 750)


def test_each_checkpoint_is_tested_once_and_an_import_skips_to_the_largest():
    loop = Loop(promised())
    wrong(loop, 1100)
    loop.step()
    view = loop.step()
    assert (loop.tested, view.state, view.labels_needed) == ([1000], "collecting", None)
    assert "out of reach" in view.message


@pytest.mark.slow
def test_a_later_checkpoint_replaces_the_gate_only_if_it_accepts_more():
    loop = holding()
    labelled(loop, 250)
    assert (loop.step().certified_version, loop.tested) == (2, [250, 500])
    for _ in range(500):
        loop.label(loop.post(team("AAB")), gold())
    assert (loop.step().certified_version, loop.post(team("AAB")).decided_action) == (3, "stop")


def test_only_labels_of_people_and_rules_on_the_random_sample_count():
    loop = Loop(promised(audit_rate=0.5))
    sessions = [*wrong(loop, 40), *wrong(loop, 40, "rule")]
    wrong(loop, 40, "model")
    counted = loop.step().labels
    assert 20 < counted == sum(session.audited for session in sessions) < 60
    for own_rate in (0.0, 1.0):
        sessions = wrong(loop, 40, audit_rate=own_rate)
        counted += sum(hash_fraction("audit", session.id) < 0.5 for session in sessions)
        assert loop.step().labels == counted


@pytest.mark.parametrize("share", [0.12, 0.3])
def test_wrong_answers_that_are_left_unlabelled_certify_nothing(share):
    loop = Loop(promised())
    for number in range(1400):
        session = loop.post(team())
        if number * share % 1 >= share:
            loop.label(session, gold())
        if number % 50 == 0:
            assert loop.step().state == "collecting"
    assert loop.view.unlabelled > 30 and "count as wrong" in loop.view.message


def test_a_few_missing_labels_count_as_wrong_in_the_test():
    loop = Loop(promised())
    for number in range(260):
        session = loop.post(team())
        if number % 40 != 20:
            loop.label(session, gold())
    missing = [each for each in loop.sessions.values() if not each.outcome and not is_for_fitting(each.id)]
    assert loop.step().state == "holding" and loop.promise.in_force.certificate.wrong == len(missing) > 0


def test_a_checkpoint_waits_for_labels_that_come_late():
    loop = Loop(promised())
    sessions = [loop.post(team()) for _ in range(300)]
    for number, session in enumerate(sessions):
        if number % 7 != 3:
            loop.label(session, gold())
    view = loop.step()
    assert (loop.tested, view.labels, view.unlabelled, view.labels_needed) == ([], 257, 42, 28)
    for session in sessions[3::7]:
        loop.label(session, gold())
    assert (loop.step().state, loop.tested) == ("holding", [250])


def test_sessions_that_expired_without_a_label_still_count_as_wrong():
    loop = Loop(promised(retention=RetentionOptions(days=1e-4, review_days=1e-4)))
    for number in range(260):
        session = loop.post(team())
        if number % 22 != 11:
            loop.label(session, gold())
    labelled(loop, 2)
    expired = [each for each in loop.sessions.values() if not each.outcome and not is_for_fitting(each.id)]
    assert loop.step().state == "holding" and loop.promise.in_force.certificate.wrong == len(expired) > 0


def test_audited_sessions_that_are_stopped_early_certify_nothing():
    loop = Loop(promised(max_rounds=2))
    for _ in range(300):
        loop.label(loop.post(team()), gold("B"))
        loop.label(loop.post(team("AAB"), team()), gold())
    assert (loop.step().state, loop.tested) == ("collecting", []) and "did not run every round" in loop.view.message


def test_an_old_backlog_does_not_block_the_sessions_after_it():
    loop = Loop(promised())
    labelled(loop, 3)
    for _ in range(400):
        loop.post(team())
    labelled(loop, 250)
    assert loop.step().state == "holding"


def test_repeats_of_one_question_certify_nothing():
    loop = Loop(promised())
    labelled(loop, 250, group="the same")
    assert (loop.step().state, loop.tested) == ("collecting", [250])
