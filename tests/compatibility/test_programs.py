"""A program and command lines that were written for each release still work."""

import json

import pytest

from tests.compatibility.release import TIMES, assert_preserved, body, run_python
from tests.harness.processes import saucepan
from tests.harness.service import Service


@pytest.mark.slow
def test_the_program_prints_what_it_did(release, tmp_path):
    with Service(tmp_path) as service:
        printed = run_python(release.fixtures / "program.py", service.url)
    assert_preserved(release.record["program"], printed, "program", ignoring=TIMES)


@pytest.mark.slow
def test_every_flag_is_still_accepted(release):
    for line in (release.fixtures / "commands.txt").read_text().splitlines():
        # An unknown flag is refused before --help takes effect.
        result = saucepan(*line.split(), "--help")
        assert result.returncode == 0, result.stderr


@pytest.mark.slow
def test_replay_posts_the_export_to_another_service(release, plain):
    name = f"from-{release.version}"
    body(plain.http.put(f"/v1/profiles/{name}", json={}))
    result = saucepan("replay", release.export, "--url", plain.url, "--profile", name, "--prefix", name, "--outcomes")
    assert result.returncode == 0, result.stderr
    listed = body(plain.http.get(f"/v1/sessions?limit=500&profile={name}"))["sessions"]
    labelled = {each["session"]: each["outcome"] is not None for each in listed}
    assert labelled == {name + id: session["outcome"] is not None for id, session in release.sessions.items()}


def test_debate_prints_its_verdict_as_json(models):
    flags = ["--base-url", models.url, "--model", "small", "--agents", 3, "--answer-kind", "number", "--json"]
    result = saucepan("debate", "What is 63 - 10 + 15?", *flags)
    assert result.returncode == 0, result.stderr
    verdict = json.loads(result.stdout)
    assert verdict["answer"] == "68"
    assert [each["votes"] for each in verdict["rounds"][:2]] == [{"15": 2, "68": 1}, {"68": 3}]
