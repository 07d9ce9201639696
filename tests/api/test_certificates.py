"""Under a target, only the certificate in force accepts a session. The certificates here are made by hand."""

import pytest

from tests.harness.processes import wait_for
from tests.harness.profiles import calibrated
from tests.harness.promises import Traffic
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, new_id, votes
from tests.harness.shared import program


def certified(service, min_probability=0.9, **fields):
    return Traffic(service, **{"max_rounds": 3} | calibrated(min_probability, models=[["m"]]) | fields)


def failed(gate):
    return [each["check"] for each in gate["failed"]]


def label_wrong(traffic, count):
    for _ in range(count):
        traffic.label(traffic.post(), "B")


@pytest.mark.parametrize("own", [{"min_probability": 0.5}, {"min_probability": None}, {"max_rounds": 1}])
def test_a_session_with_its_own_gate_or_budget_is_not_accepted(service, own):
    traffic = certified(service, audit_rate=0)
    assert traffic.post()["action"] == "stop"
    verdict = traffic.post(**own)
    assert (verdict["action"], failed(verdict["gate"])) == ("escalate", ["uncertified"])


def test_a_session_cannot_skip_the_certificate_but_its_profile_can(service):
    traffic = Traffic(service)
    assert traffic.post(uncalibrated="skip")["action"] == "escalate"
    traffic.patch(uncalibrated="skip")
    assert traffic.post()["action"] == "stop"


def test_a_new_target_applies_to_sessions_that_began_before_it(service):
    traffic = Traffic(service, target_error=None, audit_rate=0, max_rounds=3)
    accepted, under_way = traffic.post(), traffic.post("AAB")
    traffic.patch(target_error=0.1, audit_rate=1)
    assert "uncertified" in failed(service.http.get(f"/v1/sessions/{accepted['session']}/gate").json())
    later = service.post(under_way["session"], 2, votes(*"AAA")).json()
    assert later["action"] == "escalate" and "uncertified" in failed(later["gate"])


def test_a_version_with_an_earlier_certificate_accepts_nothing(service):
    traffic = certified(service, audit_rate=0)
    traffic.patch(**calibrated(0.7, models=[["m"]]))
    assert [traffic.post(profile_version=version)["action"] for version in (1, 2)] == ["escalate", "stop"]


def test_a_certificate_with_no_target_is_unwatched_until_audited_and_is_withdrawn_when_it_breaks(service):
    traffic = certified(service, target_error=None, audit_rate=0)
    assert traffic.promise()["state"] == "unwatched"
    accepted, under_way = traffic.post(), traffic.post("ABC")
    traffic.patch(audit_rate=1)
    assert traffic.promise()["state"] == "holding"
    label_wrong(traffic, 9)
    traffic.wait(state="broken")

    for own in ({}, {"uncalibrated": "skip"}, {"profile_version": 1}, {"profile_version": 1, "min_probability": None}):
        assert "uncertified" in failed(traffic.post(**own)["gate"])
    assert "promise_withdrawn" in failed(service.http.get(f"/v1/sessions/{accepted['session']}/gate").json())
    later = service.post(under_way["session"], 2, [each | {"model": "m"} for each in votes(*"AAA")]).json()
    assert "uncertified" in failed(later["gate"])


def test_drift_that_began_before_a_wider_certificate_still_counts(service):
    traffic = certified(service)
    label_wrong(traffic, 5)
    traffic.wait(state="holding", wrong=5)
    traffic.patch(**calibrated(0.7, models=[["m"]]))
    label_wrong(traffic, 4)
    traffic.wait(state="broken", wrong=4)


@pytest.mark.slow
def test_one_wrong_answer_in_seven_breaks_a_promise_of_one_in_ten(service):
    traffic = certified(service, target_error=None)
    for number in range(700):
        traffic.label(traffic.post(), "B" if number % 7 == 0 else "A")
    assert "more error than the 10%" in traffic.wait(state="broken")["message"]


@pytest.mark.slow
def test_a_certificate_holds_only_for_the_matchers_model_that_it_was_earned_with(tmp_path, store_url, models):
    def action(model):
        settings = {"answer_kind": "meaning", "matcher": "model"}
        made = calibrated(models=[["m"]], matcher_model=model, **settings)
        return Traffic(service, max_rounds=3, audit_rate=0, **settings, **made).post()["action"]

    with Service(tmp_path, store_url, "--matcher-url", models.url, "--matcher-model", "second") as service:
        assert (action("first"), action("second")) == ("escalate", "stop")


def test_labels_and_the_certificate_return_when_settings_are_put_back(service):
    traffic = certified(service, answer_kind="auto", top_k=None)
    for _ in range(3):
        traffic.label(traffic.post())
    traffic.wait(state="holding", checked=3)
    traffic.patch(answer_kind="choice")
    assert traffic.promise()["state"] == "collecting" and "uncertified" in failed(traffic.post()["gate"])
    traffic.patch(answer_kind="auto")
    traffic.wait(state="holding", checked=3)
    assert traffic.post()["gate"]["passed"]


@pytest.mark.slow
def test_audits_outlive_sessions_that_expire_or_are_deleted(service):
    second = 1 / 86400
    traffic = Traffic(service, retention=dict.fromkeys(["days", "review_days", "labelled_days"], 3 * second))
    traffic.label(traffic.post())
    expired, deleted = traffic.post(["private"] * 3), traffic.post()
    traffic.label(traffic.post())
    service.http.delete(f"/v1/sessions/{deleted['session']}").raise_for_status()
    wait_for(lambda: service.http.get(f"/v1/sessions/{expired['session']}").status_code == 404, "the expiry")
    traffic.label(traffic.post())
    traffic.wait(labels=3, unlabelled=2)
    records = service.http.get(f"/v1/profiles/{traffic.profile}/promise/audits").raise_for_status()
    assert "private" not in records.text and expired["session"] not in records.text


@pytest.mark.slow
def test_a_redis_that_comes_back_empty_refuses_sessions_that_name_a_lost_profile(tmp_path):
    program("redis-server")
    with Redis(tmp_path) as redis, Service(tmp_path, redis.url) as service:
        named = [Traffic(service, name) for name in ("support", "default")]
        assert [each.post()["action"] for each in named] == ["escalate"] * 2
        redis.client.flushall()
        for each in named:
            refusal = service.post(new_id(), 1, votes(*"AAA"), settings={"profile": each.profile})
            assert (refusal.status_code, refusal.json()["code"]) == (422, "unknown_profile")


@pytest.mark.slow
def test_audits_outlive_sessions_that_redis_evicts(tmp_path):
    program("redis-server")
    with Redis(tmp_path) as redis, Service(tmp_path, redis.url) as service:
        traffic = Traffic(service)
        traffic.label(traffic.post())
        evicted = traffic.post()
        traffic.label(traffic.post())
        service.kill()
        redis.client.config_set("maxmemory-policy", "volatile-ttl", "maxmemory", 1)
        wait_for(lambda: redis.client.info("keyspace")["db0"]["expires"] == 0, "the eviction")
        redis.client.config_set("maxmemory", 0)
        service.start()
        assert service.http.get(f"/v1/sessions/{evicted['session']}").status_code == 404
        traffic.label(traffic.post())
        traffic.wait(labels=3, unlabelled=1)


@pytest.mark.slow
def test_a_worker_whose_clock_is_ahead_does_not_take_the_keepers_lease(tmp_path):
    program("redis-server")
    (tmp_path / "sitecustomize.py").write_text("import time\nreal = time.time\ntime.time = lambda: real() + 3600\n")
    with Redis(tmp_path) as redis, Service(tmp_path, redis.url) as service:

        def holder():
            return redis.client.get("saucepan:lease:promises/default")

        traffic = Traffic(service)
        first = wait_for(holder, "a keeper")
        with Service(tmp_path, redis.url, PYTHONPATH=tmp_path) as ahead:
            wait_for(lambda: traffic.profile in ahead.http.get("/metrics").text, "the second worker to see the promise")
            traffic.label(traffic.post())
            traffic.wait(labels=1)
            assert holder() == first
            service.kill()
            wait_for(lambda: holder() not in (first, None), "the lease to pass on")
