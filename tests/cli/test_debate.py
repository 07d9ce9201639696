import json

import pytest

from tests.harness.model_server import completion
from tests.harness.processes import saucepan


def debate(models, *arguments, **options):
    return saucepan("debate", *arguments, "--base-url", models.url, "--answer-kind", "number", **options)


@pytest.mark.slow
def test_a_debate_shows_each_round_and_agents_read_one_another(models):
    lines = debate(models, "What is 63 - 10 + 15?", "--model", "m").stdout.splitlines()
    assert [line[:7] for line in lines] == ["Round 1", "Round 2", "Round 3", "Escalat"]
    assert "68 ×3  confidence 0.61  support 0.59" in lines[1]
    assert models.requests[3]["messages"][-1]["content"].count("Another agent replied") == 2


@pytest.mark.slow
def test_dylan_ranks_prunes_and_ends_on_agreement_in_a_service(models, plain):
    run = debate(
        models,
        "Q?",
        "--model",
        "a",
        "--model",
        "b",
        "--model",
        "c",
        "--protocol",
        "dylan",
        "--url",
        plain.url,
        "--json",
    )
    verdict = json.loads(run.stdout)
    assert [[agent["agent"] for agent in each["agents"]] for each in verdict["rounds"]] == [["1", "2", "3"], ["2", "3"]]
    assert sorted(request["model"] for request in models.requests[4:]) == ["b", "c"]
    assert "The ranker kept agents 2 and 3." in run.stderr
    assert plain.http.get(f"/v1/sessions/{verdict['session']}").json()["final"]


def test_the_run_ends_on_a_stop_and_a_models_text_stays_text(models):
    models.intercept = lambda request: (200, completion("The answer is [red]\x1b[2Jx"), {})
    run = saucepan("debate", "Q?", "--base-url", models.url, "--model", "m")
    assert len(models.requests) == 3 and "Stop: 3 of 3 agents answer [red]\ufffd[2Jx" in run.stdout


def test_rate_limits_are_retried_and_a_refusal_of_logprobs_is_explained(models):
    def intercept(request):
        if len(models.requests) <= 3:
            return 429, {"error": "Slow down"}, {"Retry-After": 0}
        return (400, {"error": "Unsupported parameter: 'logprobs'"}, {}) if request.get("logprobs") else None

    models.intercept = intercept
    run = debate(models, "Q?", "--model", "m")
    assert run.returncode == 0 and run.stderr.count("m refuses logprobs") == 1 and "assumed_entropy" in run.stdout


def test_an_agent_whose_model_is_unavailable_abstains(models):
    models.intercept = lambda request: (503, {}, {"Retry-After": 0}) if request["model"] == "b" else None
    run = debate(models, "Q?", "--model", "a", "--model", "b", "--max-rounds", 1, "--json")
    assert [agent["answer"] for agent in json.loads(run.stdout)["agents"]] == ["15", None]


@pytest.mark.slow
@pytest.mark.parametrize(("status", "exit", "message"), [(401, 2, "OPENAI_API_KEY"), (500, 1, "failed 5 times")])
def test_a_failing_server_gets_a_plain_message(models, status, exit, message):
    models.intercept = lambda request: (status, {"error": "No"}, {"Retry-After": 0})
    run = debate(models, "Q?", "--model", "m")
    assert run.returncode == exit and message in run.stderr and "Traceback" not in run.stderr


@pytest.mark.slow
def test_questions_become_a_log_that_resumes_after_an_interruption(models, tmp_path):
    questions, log = tmp_path / "questions.jsonl", tmp_path / "log.jsonl"
    questions.write_text("\ufeff" + "".join(f'{{"question": "Q{n}?", "gold": 68}}\r\n\r\n' for n in range(4)), "utf-8")
    models.intercept = lambda request: (401, {}, {}) if "Q2" in str(request) else None
    assert debate(models, questions, "--model", "m", "--out", log).returncode == 2
    log.write_bytes(log.read_bytes() + b'{"id":"torn by a cra')

    models.intercept, before = lambda request: None, len(models.requests)
    assert "Resuming: 2 of 4" in debate(models, "--questions", questions, "--model", "m", "--out", log).stderr
    assert len(models.requests) - before == 2 * 9
    result = json.loads(saucepan("evaluate", log, "--json").stdout)
    assert (result["debates"], result["accuracy"], "log_likelihood" in result["estimators"]) == (4, 1, True)


@pytest.mark.slow
@pytest.mark.parametrize("change", [("--model", "other"), ("--model", "m", "--max-rounds", 2)])
def test_a_log_is_not_resumed_with_another_model_or_other_settings(models, tmp_path, change):
    (questions := tmp_path / "q.jsonl").write_text('{"question": "Q?", "gold": 68}\n')
    log = tmp_path / "log.jsonl"
    assert debate(models, questions, "--model", "m", "--out", log).returncode == 0
    run = debate(models, questions, *change, "--out", log)
    assert run.returncode == 2 and "log.jsonl:1: was run with other models or settings" in run.stderr


def test_a_bad_question_is_named_before_any_model_is_called(models, tmp_path):
    (questions := tmp_path / "q.jsonl").write_text('{"question": "Q?", "gold": 1}\n{"question": "Q?"}\n')
    run = debate(models, questions, "--model", "m", cwd=tmp_path)
    assert (run.returncode, models.requests) == (2, []) and "q.jsonl:2: gold is required" in run.stderr


def test_json_is_printed_as_utf_8_in_any_locale(models):
    models.intercept = lambda request: (200, completion("The answer is café"), {})
    run = saucepan("debate", "Q?", "--base-url", models.url, "--model", "m", "--json", PYTHONIOENCODING="ascii")
    assert json.loads(run.stdout)["answer"] == "café"
