import pytest

from tests.harness.processes import wait_for
from tests.harness.profiles import calibrated
from tests.harness.promises import Traffic, codes
from tests.harness.service import Service


def test_a_profile_without_a_target_promises_nothing(plain):
    promise = plain.http.get("/v1/profiles/default/promise").json()
    assert promise.items() >= {"state": "none", "target_error": None, "labels": 0, "labels_needed": None}.items()
    assert plain.http.get("/v1/profiles/unknown/promise").status_code == 404


def test_a_session_says_when_its_label_no_longer_counts(plain):
    traffic = Traffic(plain)
    assert traffic.promise().items() >= {"state": "collecting", "labels_needed": 250, "error": [0, 1]}.items()
    earlier = traffic.post()
    assert traffic.label(earlier)["label_counts"]
    traffic.wait(labels=1)
    plain.http.delete(f"/v1/sessions/{earlier['session']}/outcome")
    traffic.wait(labels=0)
    traffic.put(answer_kind="choice")
    assert "answer_kind changed" in traffic.promise()["message"]
    assert traffic.label(earlier)["label_reason"] == "before_restart"
    later = traffic.post()
    listed = plain.http.get("/v1/sessions", params={"profile": traffic.profile, "label_counts": True}).json()
    assert [each["session"] for each in listed["sessions"]] == [later["session"]]
    wait_for(lambda: ["changed" in event["message"] for event in traffic.events()] == [False, True], "two events")


def test_the_queue_of_labels_that_count_leaves_out_sessions_from_before_a_restart(plain):
    traffic = Traffic(plain)
    earlier = traffic.post()
    traffic.put(answer_kind="choice")
    counting = {"profile": traffic.profile, "label_counts": True}
    page = plain.http.get("/review", params=counting).text
    assert "0 waiting" in page and earlier["session"] not in page
    later = traffic.post()
    assert later["session"] in plain.http.get("/review", params=counting).text


@pytest.mark.slow
def test_with_no_feed_a_certificate_made_by_hand_breaks_and_stays_broken_after_a_restart(tmp_path):
    with Service(tmp_path, None, "--no-feed") as service:
        traffic = Traffic(service, target_error=None, max_rounds=3, **calibrated(models=[["m"]]))
        for _ in range(9):
            traffic.label(traffic.post(), "B")
        traffic.wait(state="broken", wrong=9)
        service.kill()
        service.start()
        verdict = traffic.post()
        assert (verdict["gate"]["passed"], codes(verdict)) == (False, ["promise_broken"])
        assert traffic.stored()["version"] == 2
