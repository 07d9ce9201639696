"""What new versions of a profile, and changes in its traffic, do to its promise."""

import msgspec
import pytest
from msgspec.structs import replace

from saucepan import Profile
from saucepan.core.promise.records import Promise
from saucepan.core.promise.sessions import label_reason
from tests.harness.profiles import calibrated
from tests.harness.promise_loop import Loop, codes, gold, holding, labelled, promised, team, wrong


@pytest.fixture(scope="module")
def certified():
    return holding()


@pytest.fixture
def loop(certified):
    return certified.fork()


def test_the_state_survives_being_stored(loop):
    assert msgspec.json.decode(msgspec.json.encode(loop.promise), type=Promise) == loop.promise


def test_a_version_that_changes_nothing_certified_keeps_the_certificate(loop):
    loop.put(promised(audit_rate=0.2, metadata={"team": "x"}))
    assert (loop.step().state, loop.tested) == ("holding", [250])
    assert (loop.profile.version, loop.profile.audit_rate, loop.profile.metadata) == (3, 0.2, {"team": "x"})
    assert loop.post(team()).decided_action == "stop"


@pytest.mark.parametrize("change", [{"answer_kind": "choice"}, {"non_answers": ("pass",)}, {"team_size": 5}])
def test_a_change_of_the_profiles_settings_starts_the_collecting_again(loop, change):
    loop.put(replace(loop.profile, **change))
    view = loop.step()
    assert (view.state, view.labels, loop.profile.calibration) == ("collecting", 0, None)
    assert f"{next(iter(change))} changed" in view.message


@pytest.mark.parametrize(
    ("round", "options", "named"),
    [
        (team(model="newer"), {}, "models"),
        (team("AAAA"), {}, "team size"),
        (team(), {"answer_options": ("A", "B")}, "answer_options"),
    ],
)
def test_a_lasting_change_of_the_sessions_starts_the_collecting_again(loop, round, options, named):
    old = loop.post(team())
    for _ in range(9):
        new = loop.label(loop.post(round, **options), gold())
    assert (loop.step().state, codes(new), label_reason(new, loop.promise)) == (
        "holding",
        ["uncalibrated"],
        "other_traffic",
    )
    loop.label(loop.post(round, **options), gold())
    view = loop.step()
    assert (view.state, view.labels, loop.profile.calibration) == ("collecting", 10, None)
    assert f"{named} changed" in view.message
    assert (label_reason(old, loop.promise), label_reason(new, loop.promise)) == ("other_traffic", None)


def test_a_second_team_beside_the_first_neither_counts_nor_restarts(loop):
    for _ in range(5):
        labelled(loop, 8, "canary")
        labelled(loop, 1)
        assert loop.step().state == "holding"
    assert loop.view.labels == 255


def test_a_first_trial_session_does_not_decide_what_is_collected():
    loop = Loop(promised())
    labelled(loop, 1, "trial")
    loop.step()
    labelled(loop, 3)
    assert loop.step().labels == 3


def test_a_team_that_is_always_one_short_is_collected():
    loop = Loop(promised(team_size=4))
    labelled(loop, 5)
    assert loop.step().labels == 5


def test_sessions_that_lose_an_input_of_the_calibration_start_the_collecting_again():
    loop = Loop(promised())
    for number in range(250):
        loop.label(loop.post(team(answer_logprob=[-1e-5, -0.7][number % 3 == 0])), gold("AB"[number % 6 == 0]))
    assert loop.step().state == "holding" and "conviction" in loop.promise.in_force.curves[0].weights
    labelled(loop, 30)
    view = loop.step()
    assert (view.state, view.labels) == ("collecting", 30) and "no longer fits" in view.message


def test_a_stricter_target_drops_the_certificate_and_a_looser_one_keeps_it(loop):
    looser = loop.fork()
    looser.put(replace(loop.profile, target_error=0.2))
    assert looser.step().state == "holding"
    loop.put(replace(loop.profile, target_error=0.01))
    assert (loop.step().state, loop.post(team()).decided_action) == ("collecting", "escalate")


def test_a_withdrawn_certificate_cannot_be_put_back(loop):
    earlier = loop.profile
    wrong(loop, 9)
    loop.step()
    loop.put(earlier)
    assert loop.post(team()).decided_action == "escalate"
    assert (loop.step().state, loop.profile.calibration) == ("broken", None)


def test_labels_from_before_the_target_was_set_count():
    loop = Loop(promised(target_error=None))
    labelled(loop, 250)
    assert loop.step().state == "none"
    loop.put(promised())
    assert loop.step().state == "holding"
    loop.put(Profile())
    assert (loop.step().state, loop.post(team()).decided_action) == ("none", "stop")


def test_a_certificate_that_comes_with_the_target_is_adopted_if_it_is_strict_enough():
    def state(target):
        return Loop(msgspec.convert(calibrated() | {"target_error": target, "audit_rate": 1}, Profile)).step().state

    assert (state(0.1), state(0.05)) == ("holding", "collecting")
