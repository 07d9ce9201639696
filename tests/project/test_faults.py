import pytest

from benchmarks.faults.runner import run
from tests.harness.shared import program

# The other scenes' faults each have a quicker test, in tests/store/redis, tests/server or tests/client.
SCENES = [
    "killed_service_and_redis",
    "sentinel_failover",
    "lost_cluster_primary",
    "sentinel_failover_without_waiting",
    "killed_client",
]


@pytest.mark.slow
@pytest.mark.parametrize("scene", SCENES)
def test_every_session_survives_the_fault(scene, tmp_path):
    program("redis-server")
    # Deliveries take as long as their retries do, so one scene checks them.
    result = run(scene, tmp_path, 300, webhooks=scene == "lost_cluster_primary")
    assert not any(result.failures.values()), result
    assert result.volume["rounds"] >= 300 and result.volume["rounds as single agents"]
    assert result.volume["rounds of panels"]
    assert result.volume["rounds judged by a client that was then killed"] or scene != "killed_client"
    assert result.errors or scene == "sentinel_failover_without_waiting"
