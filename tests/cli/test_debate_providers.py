"""`saucepan debate` against the refusals and failures of real providers."""

import json

import pytest

from tests.harness.model_server import completion


@pytest.fixture
def run_file(cli, models, tmp_path):
    """Debate three questions. Return the run, and the ids that are then in the log."""
    questions, log = tmp_path / "q.csv", tmp_path / "log.jsonl"
    questions.write_text("id,question,gold\n" + "".join(f"q{n},Q{n}?,68\n" for n in range(3)))

    def run(*flags):
        result = cli(
            "debate", questions, "--out", log, "--base-url", models.url, "--model", "a", "--model", "b", *flags
        )
        return result, [json.loads(line)["id"] for line in log.read_text().splitlines()]

    return run


@pytest.fixture
def run_one(cli, models):
    return lambda *flags: cli("debate", "Q?", "--base-url", models.url, "--model", "m", *flags)


def test_a_filtered_question_is_left_out_and_the_rest_are_debated(models, run_file):
    models.intercept = lambda request: (400, {"error": "Content Exists Risk"}, {}) if "Q0" in str(request) else None
    for _ in "first run", "resume":
        run, logged = run_file()
        assert (run.status, logged) == (0, ["q1", "q2"]) and "Left out q0" in run.err and "2 of 3" in run.out


def test_a_400_for_every_prompt_ends_the_run_at_once(models, run_file):
    models.intercept = lambda request: (400, {"error": "Invalid model"}, {})
    run, logged = run_file()
    assert (run.status, logged) == (2, []) and "--model" in run.err and "Q1" not in str(models.requests)


@pytest.mark.parametrize("status", [429, 200])
def test_a_debate_with_a_rate_limited_agent_is_left_out_and_tried_on_resume(models, run_file, status):
    def intercept(request):
        if request["model"] == "b" and "Q1" in str(request) and len(request["messages"]) > 1:
            return status, {"error": {"message": "Rate limit exceeded", "code": 429}}, {"Retry-After": 0}

    models.intercept = intercept
    run, logged = run_file()
    assert (run.status, logged) == (1, ["q0", "q2"]) and "Left out q1" in run.err and "again" in run.err
    models.intercept = lambda request: None
    assert run_file()[1] == ["q0", "q2", "q1"]


def test_flags_leave_out_temperature_and_top_p(models, run_one):
    run_one("--no-top-p", "--max-rounds", 1)
    run_one("--no-temperature", "--max-rounds", 1)
    sent = [{"temperature", "top_p"}.intersection(request) for request in models.requests]
    assert sent == [{"temperature"}] * 3 + [{"top_p"}] * 3


def test_a_model_that_refuses_both_together_keeps_its_temperature(models, run_one):
    refusal = 400, {"error": "`temperature` and `top_p` cannot both be specified for this model."}, {}
    models.intercept = lambda request: refusal if {"temperature", "top_p"} <= request.keys() else None
    run = run_one()
    assert (run.status, run.err.count("m refuses top_p"), models.requests[-1]["temperature"]) == (0, 1, 0.7)


def test_tgis_refusal_of_twenty_alternatives_leads_to_five(models, run_one):
    refusal = 422, {"error": "Input validation error: `top_n_tokens` must be >= 0 and <= 5. Given: 20"}, {}
    models.intercept = lambda request: refusal if request["top_logprobs"] > 5 else None
    assert (run_one().status, models.requests[-1]["top_logprobs"]) == (0, 5)


def test_an_empty_reply_is_never_sent_back(models, run_one):
    models.intercept = lambda request: (200, completion(" "), {}) if len(models.requests) <= 3 else None
    assert run_one().status == 0 and len(models.requests) > 3
    assert all(message["content"].strip() for request in models.requests for message in request["messages"])
