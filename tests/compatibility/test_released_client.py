"""The latest release's client works with the current service, since users upgrade the service first."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.compatibility.release import LATEST, TIMES, assert_preserved, body, run_python
from tests.harness.processes import saucepan
from tests.harness.service import Service
from tests.harness.shared import ROOT, program


@pytest.fixture(scope="module")
def released_app(folder):
    """The folder that holds the release's package, from the project's history."""
    archive = subprocess.run([program("git"), "archive", LATEST.commit, "app"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the released client needs a git clone that has commit {LATEST.commit}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "app"


@pytest.fixture(scope="module")
def released_client(released_app):
    def run(scenario, service, argument):
        script = Path(__file__).with_name("released_client.py")
        printed = run_python(script, scenario, service.url, argument, PYTHONPATH=released_app)
        assert Path(printed["package"]).is_relative_to(released_app)
        return printed["result"]

    return run


@pytest.mark.slow
def test_the_program_prints_what_it_did(release, released_app, tmp_path):
    with Service(tmp_path) as service:
        printed = run_python(release.fixtures / "program.py", service.url, PYTHONPATH=released_app)
    assert_preserved(release.record["program"], printed, "program", ignoring=TIMES)


@pytest.mark.slow
def test_it_resumes_sessions_from_before_the_upgrade(released_client, tmp_path):
    with LATEST.upgraded_service(tmp_path, "sqlite") as service:
        seen = released_client("resume", service, LATEST.fixtures / "replies.json.gz")
    for id, session in LATEST.sessions.items():
        expected = [
            LATEST.record["sqlite"]["verdicts"][id][-1],
            *([LATEST.record["next"][id]] if session["next"] else []),
        ]
        assert_preserved(expected, seen[id], id, ignoring=TIMES)


def test_it_uses_the_built_in_default_profile(released_client, plain):
    seen = released_client("use_profile", plain, "default")
    assert (seen["verdict"]["action"], seen["copy"]["version"]) == ("stop", 1)


@pytest.mark.slow
def test_it_uses_a_profile_that_calibrate_writes_now(released_client, plain, tmp_path):
    out = tmp_path / "profile.json"
    result = saucepan("calibrate", ROOT / "examples/debates.jsonl.gz", "--target-error", 0.4, "--out", out)
    assert result.returncode == 0, result.stderr
    profile = json.loads(out.read_bytes())
    body(plain.http.put("/v1/profiles/fitted", json=profile))
    seen = released_client("use_profile", plain, "fitted")
    assert "fitted" in seen["names"]
    assert seen["copy"]["min_probability"] == profile["min_probability"]
    assert 0 < seen["verdict"]["probability"] < 1


@pytest.mark.slow
def test_it_reads_sessions_that_were_judged_by_the_current_rules(released_client, plain):
    body(plain.http.put("/v1/profiles/current", json={}))
    verdicts = {}
    for id, session in LATEST.sessions.items():
        first = session["rounds"][0]
        if "profile" not in first["settings"]:
            round = first | {"settings": first["settings"] | {"profile": "current", "min_rounds": 1}}
            verdicts[id] = body(plain.http.post(f"/v1/sessions/{id}/rounds", json=round))
    seen = released_client("read", plain, "current")
    assert seen.keys() == verdicts.keys()
    for id, verdict in verdicts.items():
        assert_preserved(seen[id]["view"]["rounds"], [verdict], id)
        assert seen[id]["gate"]["passed"] == verdict["gate"]["passed"], id
