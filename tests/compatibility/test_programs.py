"""A program and command lines that were written for the release still work."""

import json

import pytest

from tests.compatibility.release import EXPORT, FIXTURES, RECORD, SESSIONS, TIMES, assert_preserved, body, run_python
from tests.harness.processes import saucepan
from tests.harness.service import Service

COMMAND_LINES = (FIXTURES / "commands.txt").read_text().splitlines()


def test_the_program_prints_what_it_did(tmp_path):
    with Service(tmp_path) as service:
        printed = run_python(FIXTURES / "program.py", service.url)
    assert_preserved(RECORD["program"], printed, "program", ignoring=TIMES)


@pytest.mark.parametrize("line", COMMAND_LINES, ids=lambda line: line.split()[0])
def test_every_flag_is_still_accepted(line):
    # An unknown flag is refused before --help takes effect.
    result = saucepan(*line.split(), "--help")
    assert result.returncode == 0, result.stderr


def test_replay_posts_the_export_to_an_empty_service(plain):
    body(plain.http.put("/v1/profiles/empty", json={}))
    result = saucepan("replay", EXPORT, "--url", plain.url, "--profile", "empty", "--prefix", "old-", "--outcomes")
    assert result.returncode == 0, result.stderr
    listed = body(plain.http.get("/v1/sessions?limit=500"))["sessions"]
    labelled = {each["session"]: each["outcome"] is not None for each in listed}
    assert labelled == {f"old-{id}": session["outcome"] is not None for id, session in SESSIONS.items()}


def test_debate_prints_its_verdict_as_json(models):
    flags = ["--base-url", models.url, "--model", "small", "--agents", 3, "--answer-kind", "number", "--json"]
    result = saucepan("debate", "What is 63 - 10 + 15?", *flags)
    assert result.returncode == 0, result.stderr
    verdict = json.loads(result.stdout)
    assert verdict["answer"] == "68"
    assert [each["votes"] for each in verdict["rounds"][:2]] == [{"15": 2, "68": 1}, {"68": 3}]
