"""`saucepan debate` with declared answers, and what its log keeps."""

import json

import pytest

from tests.harness.model_server import completion


@pytest.fixture
def logged(cli, models, tmp_path):
    """Debate one question for one round, with a model for each reply. Return the run and the log's line."""

    def run(question, replies, *flags):
        (questions := tmp_path / "q.jsonl").write_text(json.dumps(question))
        models.intercept = lambda request: replies and (200, completion(replies[int(request["model"])]), {})
        named = [f"--model={number}" for number in range(len(replies or "abc"))]
        log = tmp_path / "log.jsonl"
        result = cli("debate", questions, "--out", log, "--base-url", models.url, "--max-rounds", 1, *named, *flags)
        assert result.status == 0, result.err
        return result, json.loads(log.read_text())

    return run


def test_a_log_under_meaning_keeps_each_agents_own_answer_and_scores_as_the_service_did(logged, plain):
    question = {"id": "treaty", "question": "Where was it signed?", "gold": ["Paris", "Lutetia"]}
    replies = ["It was signed in Paris.", "Paris", "Rome"]
    _, line = logged(question, replies, "--answer-kind", "meaning", "--url", plain.url)
    assert [agent["answer"] for agent in line["rounds"][0]["agents"]] == replies
    assert (line["question"], line["gold"]) == (question["question"], question["gold"])
    stored = plain.http.get("/v1/sessions").json()["sessions"][0]
    scored = plain.http.post("/v1/score", json=line).json()["rounds"][0]
    assert stored["votes"] == scored["votes"] == {replies[0]: 2, "Rome": 1}
    assert (stored["settings"]["question"], stored["outcome"]["also_right"]) == (question["question"], ["Lutetia"])


def test_json_fields_are_asked_for_and_logged(logged, models):
    replies = ['{"refund": true, "why": "old"}', '{"why": "worn", "refund": true}']
    flags = "--answer-kind", "json", "--answer-fields", "refund"
    _, line = logged({"question": "Refund?", "gold": {"refund": True}}, replies, *flags)
    assert [json.loads(agent["answer"])["refund"] for agent in line["rounds"][0]["agents"]] == [True, True]
    assert (line["gold"], line["settings"]["answer_fields"]) == ({"refund": True}, ["refund"])
    assert "fields: refund" in models.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("flags", "replies", "votes"),
    [
        (["--answer-options", "spam,not spam"], ["It is not spam.", "Not spam", "Eggs"], {"not spam": 2}),
        (["--answer-pattern", r"code (\w+)"], ["code x1, I say", "Use code x1", "x1"], {"x1": 2}),
        (["--answer-kind", "number", "--tolerance", 0.1], ["3.14", "3.1", "4"], {"3.14": 2, "4": 1}),
        (["--non-answers", "beats me"], ["Beats me.", "Beats me.", "Oslo"], {"Oslo": 1}),
    ],
)
def test_the_flags_declare_how_answers_are_read(cli, models, flags, replies, votes):
    models.intercept = lambda request: (200, completion(replies[int(request["model"])]), {})
    named = [f"--model={number}" for number in range(3)]
    run = cli("debate", "Q?", "--base-url", models.url, "--max-rounds", 1, "--json", *named, *flags)
    assert json.loads(run.out)["votes"] == votes


def test_dylan_ends_on_agreement_that_the_matchers_model_finds(cli, models):
    replies = {"a": "NYC", "b": "The Big Apple", "judge": "same"}
    models.intercept = lambda request: (200, completion(replies[request["model"]]), {})
    flags = ["--answer-kind", "meaning", "--matcher", "model", "--matcher-url", models.url, "--matcher-model", "judge"]
    run = cli("debate", "Q?", "--base-url", models.url, "--model=a", "--model=b", "--protocol=dylan", "--json", *flags)
    assert (json.loads(run.out)["votes"], json.loads(run.out)["final"]) == ({"NYC": 2}, True)


def test_the_log_has_each_agents_answer_logprob(logged):
    _, line = logged({"question": "Q?", "gold": 68}, None, "--answer-kind", "number")
    assert all(-20 < agent["answer_logprob"] < 0 for agent in line["rounds"][0]["agents"])


def test_choices_are_put_to_the_agents_and_other_columns_are_named(logged, models):
    question = {"question": "Which?", "choices": ["Oslo", "Rome"], "gold": 1, "subject": "cities"}
    run, line = logged(question, ["The answer is (B)"] * 2, "--numeric-gold", "from-0")
    assert "Which?\n(A) Oslo\n(B) Rome\n" in models.requests[0]["messages"][0]["content"]
    assert line["gold"] == "B" and "Ignoring 1 column" in run.err and "subject" in run.err
