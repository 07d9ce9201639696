"""What is particular to Redis, seen through a running service."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.processes import saucepan, wait_for
from tests.harness.redis_servers import Redis, with_acl
from tests.harness.service import Service, new_id, votes
from tests.harness.shared import program

pytestmark = pytest.mark.slow


@pytest.fixture
def own(tmp_path):
    program("redis-server")
    with Redis(tmp_path, "appendonly yes", "appendfsync always") as server, Service(tmp_path, server.url) as service:
        yield server, service


def session_keys(server):
    """Return the keys of sessions and their indexes. The feed and the set of tenants outlive them."""
    return server.client.keys("*}:s:*") + server.client.keys("*}:index")


def test_a_redis_that_is_down_or_hung_is_a_503_and_the_service_recovers(own):
    server, service = own
    id = service.debate("AAB")
    server.kill()
    refused = service.post(id, 2, votes(*"AAA"))
    assert (refused.status_code, refused.headers["retry-after"], refused.json()["code"]) == (
        503,
        "1",
        "store_unavailable",
    )
    assert [service.http.get(path).status_code for path in ("/healthz", "/readyz", "/v1/export", "/")] == [
        200,
        503,
        503,
        503,
    ]
    server.start()
    assert service.post(id, 2, votes(*"AAA")).json()["action"] == "stop"

    os.kill(server.popen.pid, signal.SIGSTOP)
    assert service.http.get(f"/v1/sessions/{id}").status_code == 503
    os.kill(server.popen.pid, signal.SIGCONT)
    assert service.http.get(f"/v1/sessions/{id}").json()["round"] == 2
    assert service.metric("saucepan_store_errors_total") == 5


def test_large_rounds_that_queue_behind_a_hung_redis_fail_with_the_first(own):
    server, service = own
    body = json.dumps({"round": 1, "agents": votes(*"AAA")}).encode() + b" " * 2**20
    os.kill(server.popen.pid, signal.SIGSTOP)
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: service.post_bytes(new_id(), body), range(12)))
    os.kill(server.popen.pid, signal.SIGCONT)
    assert {reply.json()["code"] for reply in replies} == {"store_unavailable"}
    assert sum("waited" in reply.json()["detail"] for reply in replies) >= 8
    assert service.post_bytes(new_id(), body).status_code == 200


def test_a_restart_between_requests_goes_unnoticed(own):
    server, service = own
    id = service.debate("AAB")
    server.kill()
    server.start()
    assert service.post(id, 2, votes(*"AAA")).status_code == 200


def test_a_full_redis_refuses_whole_writes_and_still_reads_and_deletes(own):
    server, service = own
    id = service.debate("AAB")
    server.client.config_set("maxmemory", 1)
    assert "Redis is full" in service.post(id, 2, votes(*"AAA")).json()["detail"]
    assert service.http.get("/readyz").status_code == 503
    assert json.loads(service.http.get("/v1/export").text)["id"] == id
    assert [each["round"] for each in service.http.get("/v1/sessions").json()["sessions"]] == [1]
    assert service.http.delete(f"/v1/sessions/{id}").status_code == 204
    assert session_keys(server) == []
    server.client.config_set("maxmemory", 0)
    assert service.http.get("/readyz").status_code == 200


def test_keys_spread_over_hash_tags_hold_no_completion_and_all_expire(own):
    server, service = own
    for _ in range(100):
        service.post(
            new_id(), 1, [{"text": "Secret working. The answer is 4."}] * 2, settings={"retention": {"days": 3 / 86400}}
        )
    keys = session_keys(server)
    assert len({key.partition(b"}")[0] for key in keys}) > 8
    assert not any(b"Secret" in (server.client.get(key) or b"") for key in keys if b"}:s:" in key)
    wait_for(lambda: not session_keys(server), "every key to expire")


def test_indexes_shed_what_has_expired(own):
    server, service = own
    for _ in range(100):
        service.debate("AAB")
        service.debate("AAB", retention={"days": 0.3 / 86400})
    wait_for(lambda: len(service.http.get("/v1/sessions?limit=500").json()["sessions"]) == 100, "expiry")
    service.http.get("/v1/sessions")
    assert sum(server.client.zcard(key) for key in server.client.keys("*}:index")) == 5 * 100


def test_a_write_and_its_repeat_are_acknowledged_only_once_a_replica_has_them(tmp_path):
    program("redis-server")
    with Redis(tmp_path) as primary, Service(tmp_path, primary.url, "--wait-replicas", 1) as service:
        for _ in range(2):
            assert "replicas acknowledged" in service.post("q", 1, votes(*"AAA")).json()["detail"]
        with Redis(tmp_path, f"replicaof 127.0.0.1 {primary.port}") as replica:
            wait_for(lambda: service.post("q", 1, votes(*"AAA")).is_success, "the replica")
            assert replica.client.keys("*:s:q")


def test_an_evicting_redis_is_warned_of(tmp_path):
    program("redis-server")
    with Redis(tmp_path, "maxmemory-policy allkeys-lru") as server, Service(tmp_path, server.url) as service:
        assert wait_for(lambda: [line for line in service.log_lines() if "noeviction" in line["message"]], "a warning")


def test_a_user_without_the_dangerous_commands_is_ready_and_is_served(tmp_path, redis):
    with Service(tmp_path, with_acl(["~*", "&*", "+@all", "-@dangerous"], redis)) as service:
        assert service.http.get("/readyz").status_code == 200
        id = service.debate("AAA")
        assert [each["session"] for each in service.http.get("/v1/sessions").json()["sessions"]] == [id]


def test_the_log_has_the_cause_and_remedy_and_the_reply_names_no_host(tmp_path, redis):
    with Service(tmp_path, with_acl(["~*", "+@all"], redis).replace("secret", "mistaken")) as service:
        reply = service.post("q", 1, votes("A"))
        assert reply.status_code == 503 and str(redis.port) not in reply.text
        (cause,) = wait_for(lambda: [line["cause"] for line in service.log_lines() if line.get("status") == 503], "it")
        assert f"127.0.0.1:{redis.port}" in cause and "Check the user and password" in cause
        assert "mistaken" not in service.log.read_text()


def test_waiting_for_replicas_on_a_redis_without_wait_stops_the_start(tmp_path):
    program("redis-server")
    with Redis(tmp_path, 'rename-command WAIT ""') as server:
        refused = saucepan("serve", "--store", server.url, "--wait-replicas", 1, "--port", 0)
    assert refused.returncode and "WAIT" in refused.stderr and "--wait-replicas" in refused.stderr
