"""What the service makes of its first checkpoint. The traffic is generated, and says nothing of quality."""

import pytest

from tests.harness.promises import Traffic

pytestmark = pytest.mark.slow


def test_with_a_target_alone_everything_is_audited_until_more_labels_would_not_pay(service):
    traffic = Traffic(service)
    assert "audit_rate" not in traffic.patch(audit_rate=None) and traffic.promise()["audit_rate"] == 1
    for _ in range(250):
        traffic.label(traffic.post())
    traffic.wait(state="holding", labels=250, audit_rate=0.05)
    verdicts = [traffic.post() for _ in range(40)]
    audited = [service.http.get(f"/v1/sessions/{each['session']}").json()["audited"] for each in verdicts]
    assert {each["action"] for each in verdicts} == {"stop"} and sum(audited) < 12


def test_popular_questions_that_are_wrong_certify_nothing_and_the_forecast_stays_steady(service):
    traffic = Traffic(service)
    for number in range(250):
        popular = number % 4 == 0
        traffic.label(traffic.post(group=f"popular-{number % 3}" if popular else None), "B" if popular else "A")
    tested = traffic.wait(state="collecting", next_checkpoint=500, labels_needed=None)
    assert [each["accepted"] for each in tested["forecast"]] == [0, 0, 0] and "out of reach" in tested["message"]
    assert 0.25 < tested["reachable_error"] < 0.35
    traffic.labelled(10)
    assert traffic.wait(labels=260)["forecast"] == tested["forecast"]
