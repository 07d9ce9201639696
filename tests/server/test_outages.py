"""Faults of the machine that the service runs on."""

import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest

from tests.harness.processes import wait_for
from tests.harness.service import Service, new_id, votes


def children(pid, containing):
    ids = [each for task in Path(f"/proc/{pid}/task").iterdir() for each in (task / "children").read_text().split()]
    return [int(each) for each in ids if containing in Path(f"/proc/{each}/cmdline").read_text()]


@pytest.mark.slow
def test_a_python_without_memfd_create_still_reads_large_bodies_in_a_child(tmp_path):
    service = Service(tmp_path)
    service.command[1:3] = ["-c", "import os; del os.memfd_create; from saucepan.cli.main import main; main()"]
    with service:
        body = json.dumps({"round": 1, "agents": votes(*"AAA")}).encode() + b" " * 2**20
        assert service.post_bytes(new_id(), body).json()["action"] == "stop"
        assert children(service.popen.pid, "saucepan.intake.child")


@pytest.mark.slow
def test_a_full_disk_fails_readiness_until_there_is_room(tmp_path):
    with Service(tmp_path) as service:
        id = service.debate("AAB")
        _, unlimited = resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE)
        room = max(path.stat().st_size for path in tmp_path.glob("*.db*")) + 50_000
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (room, unlimited))
        wait_for(lambda: service.post(new_id(), 1, votes(*"AAA")).status_code == 503, "the disk to fill")
        assert [service.http.get(path).status_code for path in ("/readyz", f"/v1/sessions/{id}")] == [503, 200]
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert service.http.get("/readyz").status_code == 200


@pytest.mark.slow
def test_background_work_goes_on_after_the_log_could_not_be_written(tmp_path):
    with Service(tmp_path) as service:
        agent = {"answer": "A", "expected": 2, "settings": {"round_seconds": 1}}
        service.http.put("/v1/sessions/overdue/rounds/1/agents/a", json=agent).raise_for_status()
        _, unlimited = resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (0, unlimited))
        time.sleep(2)  # The round falls due, closing it fails, and so does the log line that says so.
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        wait_for(lambda: service.metric("saucepan_rounds_total"), "the round to close", 10)


@pytest.mark.slow
def test_a_worker_that_dies_is_logged_as_an_error(tmp_path):
    with Service(tmp_path, None, "--workers", 2) as service:
        os.kill(worker := children(service.popen.pid, "spawn_main")[0], signal.SIGKILL)
        (line,) = wait_for(lambda: [each for each in service.log_lines() if each["level"] == "error"], "a line", 15)
        assert str(worker) in line["message"] and "died" in line["message"]
        assert not [each for each in service.log_lines() if "Started" in each["message"]]
