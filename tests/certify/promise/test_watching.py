import math
from datetime import timedelta

import msgspec
import pytest

from saucepan import Profile
from saucepan.core.outcomes import withdraw_outcome
from saucepan.core.promise.sessions import label_reason
from tests.harness.profiles import calibrated
from tests.harness.promise_loop import Loop, codes, gold, holding, labelled, team, wrong


@pytest.fixture(scope="module")
def certified():
    return holding(min_support=0.6)


@pytest.fixture
def loop(certified):
    return certified.fork()


def test_the_cusum_follows_its_definition_in_the_order_in_which_sessions_began(loop):
    sessions = [loop.post(team()) for _ in range(6)]
    for session, answer in reversed(list(zip(sessions, "ABBABA", strict=True))):
        loop.label(session, gold(answer))
    loop.label(loop.post(team("AAB")), gold("B"))
    view = loop.step()
    assert loop.promise.evidence.watch.cusum == pytest.approx(3 * math.log(2) + 2 * math.log(0.8 / 0.9))
    assert (view.wrong, view.checked, view.labels) == (3, 6, 257)


def test_the_ninth_wrong_answer_in_a_row_withdraws_the_certificate(loop):
    labelled(loop, 50)
    wrong(loop, 8)
    assert loop.step().state == "holding"
    (last,) = wrong(loop, 1)
    view = loop.step()
    assert (view.state, view.labels, view.wrong, view.labels_needed) == ("broken", 0, 9, 250)
    assert (loop.profile.version, loop.profile.calibration, loop.profile.min_support) == (3, None, 0.6)
    assert label_reason(last, loop.promise) == "before_restart"
    for session in (loop.post(team()), loop.post(team(), version=2)):
        assert (session.decided_action, codes(session)) == ("escalate", ["promise_broken"])
    assert loop.post(team(), uncalibrated="skip").decided_action == "escalate"


def test_only_later_sessions_certify_again_and_earlier_ones_do_not_count_against_that(loop):
    late = [loop.post(team()) for _ in range(20)]
    wrong(loop, 9)
    loop.step()
    labelled(loop, 249)
    assert loop.step().state == "broken"
    labelled(loop, 1)
    assert (loop.step().state, loop.tested) == ("holding", [250, 250])
    for session in late:
        loop.label(session, gold("B"))
    assert (loop.step().state, loop.view.wrong) == ("holding", 0)
    assert [loop.post(team(), version=version).decided_action for version in (2, 4)] == ["escalate", "stop"]


def test_one_session_of_another_team_does_not_clear_a_break(loop):
    wrong(loop, 9)
    loop.step()
    labelled(loop, 1, "other")
    assert loop.step().state == "broken"


def test_corrected_and_withdrawn_labels_leave_the_watch_but_deleted_ones_stay(loop):
    labelled(loop, 50)
    first, second, third, *_ = wrong(loop, 8)
    loop.step()
    loop.label(first, gold())
    loop.store(withdraw_outcome(second, loop.now).session)
    loop.delete(third)
    wrong(loop, 2)
    view = loop.step()
    assert (view.state, view.wrong, view.checked, view.unlabelled) == ("holding", 8, 49, 1)


def test_correcting_the_labels_that_a_certificate_rests_on_withdraws_it(loop):
    accepted = [loop.sessions[id] for id, audit in loop.audits.items() if audit.key in loop.basis.accepted]
    for session in accepted[:3]:
        loop.label(session, gold("B"))
    assert loop.step().state == "holding"
    for session in accepted[:15]:
        loop.label(session, gold("B"))
    view = loop.step()
    assert (view.state, view.next_checkpoint, loop.profile.calibration) == ("collecting", 500, None)
    assert "corrected" in view.message


def test_accepted_answers_that_expire_without_a_label_count_as_wrong(loop):
    for _ in range(9):
        loop.post(team())
    assert (loop.step().state, loop.view.unlabelled) == ("holding", 9)
    loop.now += timedelta(31)
    view = loop.step()
    assert view.state == "broken" and "9 expired" in view.message


def test_a_certificate_made_by_hand_is_withdrawn_in_the_same_way():
    profile = msgspec.convert(calibrated(models=[["m"]]) | {"audit_rate": 1}, Profile)
    loop = Loop(profile)
    assert (loop.view.state, loop.view.target_error, loop.view.labels_needed) == ("holding", 0.1, None)
    wrong(loop, 9)
    assert (loop.step().state, loop.profile.calibration, loop.profile.target_error) == ("broken", None, 0.1)
    for session in (
        loop.post(team()),
        loop.post(team(), version=1),
        loop.post(team(), version=1, min_probability=None),
    ):
        assert (session.decided_action, codes(session)) == ("escalate", ["promise_broken"])
    loop.put(profile)
    assert (loop.step().state, codes(loop.post(team()))) == ("broken", ["promise_broken"])
    loop.put(msgspec.convert(calibrated(0.7, models=[["m"]]), Profile))
    assert (loop.step().state, loop.view.wrong, codes(loop.post(team()))) == ("unwatched", 0, [])
