import gzip
import json

import pytest

from tests.harness.model_server import completion
from tests.harness.processes import saucepan
from tests.harness.profiles import calibrated
from tests.harness.service import votes

LINES = [
    json.dumps({"id": f"d-{n}", "gold": "A", "rounds": [{"agents": votes(*answers)}]})
    for n, answers in enumerate(["AAA", "BBA", "AAB", "BBB"])
]


@pytest.mark.slow
def test_a_log_as_people_save_it_reads_like_a_clean_one(tmp_path):
    (clean := tmp_path / "clean.jsonl").write_text("\n".join(LINES) + "\n")
    (saved := tmp_path / "saved.txt").write_bytes(gzip.compress(("\ufeff" + " \r\n\r\n".join(LINES)).encode()))
    first, second = (json.loads(saucepan("evaluate", path, "--json").stdout) for path in (clean, saved))
    assert first == second and first["policy"]["accepted_error"] == 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"rounds": [', "not valid JSON"),
        ('{"rounds": [{"agents": [{"anwser": 1}]}]}', "rounds[0].agents[0].anwser is not a known field"),
        ('[{"rounds": []}]', "is a JSON array"),
        (
            '{"rounds": [{"agents": [{"entropy": NaN}]}]}',
            "rounds[0].agents[0].entropy is invalid: expected `float` >= 0.0, and only logprobs may be NaN",
        ),
        ('{"question": "Q?", "gold": 1}', "rounds is required"),
        ('{"rounds": [{"round": 2, "agents": [{}]}]}', "rounds[0].round is 2"),
    ],
)
def test_a_bad_line_is_reported_by_file_and_line_and_nothing_is_posted(tmp_path, plain, line, message):
    (log := tmp_path / "log.jsonl").write_text(f"{LINES[0]}\n\n{line}\n")
    for run in (saucepan("evaluate", log), saucepan("replay", log, "--url", plain.url)):
        assert run.returncode == 2 and f"{log}:3: {message}" in run.stderr
    assert plain.http.get("/v1/sessions/d-0").status_code == 404


@pytest.mark.slow
def test_files_that_cannot_be_used_are_named(tmp_path):
    (cut := tmp_path / "cut.gz").write_bytes(gzip.compress("\n".join(LINES).encode())[:-20])
    (log := tmp_path / "log.jsonl").write_text(LINES[0])
    for arguments, message in (
        (["evaluate", tmp_path / "missing.jsonl"], "missing.jsonl: cannot be read"),
        (["evaluate", cut], "cannot be read"),
        (["calibrate", log, "--out", log], "is also an input"),
        (["calibrate", log, "--target-error", 10], "write 10% as 0.1"),
    ):
        run = saucepan(*arguments)
        assert run.returncode == 2 and message in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("rounds", "warned"), [(2, True), (3, False), (5, True)])
def test_a_log_whose_length_is_not_its_budget_is_warned_of(tmp_path, rounds, warned):
    (log := tmp_path / "log.jsonl").write_text(json.dumps({"gold": "A", "rounds": [{"agents": votes(*"AA")}] * rounds}))
    assert (f"has {rounds} rounds" in saucepan("evaluate", log).stderr) == warned


@pytest.mark.slow
def test_an_export_replays_under_its_own_profile_or_the_one_that_is_named(tmp_path, plain):
    for name, profile in (("own", calibrated(0.5)), ("other", calibrated(0.6)), ("strict", {"min_confidence": 0.99})):
        plain.http.put(f"/v1/profiles/{name}", json=profile)
    id = plain.debate("AAA", profile="own")
    exported = plain.http.get("/v1/export?profile=own").text

    def replay(text, *flags):
        (log := tmp_path / "log.jsonl").write_text(text)
        return saucepan("replay", log, "--url", plain.url, *flags)

    assert "1 debate and 1 round: 1 stop" in replay(exported, "--prefix", "a-").stdout
    assert "the service lacks" in replay(exported.replace('"own"', '"gone"')).stderr
    assert "calibration is not that of" in replay(exported.replace('"own"', '"other"')).stderr
    assert "--prefix" in replay(exported, "--profile", "strict").stderr
    assert replay(exported, "--profile", "strict", "--prefix", "b-").returncode == 0
    assert [each["check"] for each in plain.http.get(f"/v1/sessions/b-{id}").json()["gate"]["failed"]] == [
        "min_confidence"
    ]


def test_a_replay_keeps_the_question_the_answer_settings_and_all_of_the_outcome(tmp_path, plain):
    by_model = {"gold": ["B", "A"], "source": "model", "by": "judge", "note": "either", "question": "Which?"}
    structured = {"gold": {"n": 1.10}, "settings": {"answer_kind": "json", "answer_fields": ["n"]}}
    lines = [
        {"id": "by-model", "rounds": [{"agents": votes(*"AAA")}], **by_model},
        {"id": "structured", "rounds": [{"agents": votes({"n": 1.1, "why": "x"}, {"n": 1.1})}], **structured},
    ]
    (log := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert saucepan("replay", log, "--url", plain.url).returncode == 0
    first, second = (plain.http.get(f"/v1/sessions/{line['id']}").json() for line in lines)
    expected = {"gold": "B", "also_right": ["A"], "source": "model", "by": "judge", "note": "either"}
    assert first["outcome"].items() >= expected.items() and first["settings"]["question"] == "Which?"
    assert second["outcome"]["gold"] == second["answer"] and second["action"] == "stop"


@pytest.mark.slow
def test_evaluate_asks_the_matchers_model_only_when_it_is_named(tmp_path, models):
    settings = {"answer_kind": "meaning", "matcher": "model", "max_rounds": 1}
    line = {"gold": "Mumbai", "settings": settings, "rounds": [{"agents": votes("Mumbai", "Bombay")}]}
    (log := tmp_path / "log.jsonl").write_text(json.dumps(line))
    refused = saucepan("evaluate", log)
    assert refused.returncode == 2 and "matcher" in refused.stderr
    models.intercept = lambda request: (200, completion("same"), {})
    run = saucepan("evaluate", log, "--json", "--matcher-url", models.url, "--matcher-model", "m")
    assert json.loads(run.stdout)["policy"]["accepted"] == 1
