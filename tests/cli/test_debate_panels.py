import contextlib
import json

import pytest

from tests.harness.model_server import ModelServer, completion


@pytest.fixture
def servers():
    """Three servers. Each gives its `answer`, where "-" is an outage."""
    with contextlib.ExitStack() as stack:
        three = [stack.enter_context(ModelServer()) for _ in range(3)]
        for server in three:
            server.answer = "A"
            server.intercept = lambda request, server=server: (
                (503, {}, {"Retry-After": 0})
                if server.answer == "-"
                else (200, completion(f"The answer is ({server.answer})."), {})
            )
        yield three


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "panel.json"
    path.write_text(json.dumps({"protocol": "panel", "answer_kind": "choice", "min_support": 0.6}))
    return path


def endpoints(servers, models="xyz"):
    return [flag for s, model in zip(servers, models, strict=True) for flag in ("--base-url", s.url, "--model", model)]


@pytest.mark.parametrize(("answers", "asked"), [("AAB", ["xy"]), ("ABA", ["xy", "z"]), ("--A", ["xy", "z"])])
def test_each_endpoint_is_asked_alone_and_only_if_needed(cli, servers, settings, answers, asked):
    for server, answer in zip(servers, answers, strict=True):
        server.answer = answer
    verdict = json.loads(cli("debate", "Q?", *endpoints(servers), "--settings", settings, "--json").out)
    assert ["".join(agent["agent"] for agent in each["agents"]) for each in verdict["rounds"]] == asked
    assert (verdict["answer"], verdict["action"]) == ("A", "escalate" if "-" in answers else "stop")
    assert [request["model"] for request in servers[2].requests] == ["z"] * (len(asked) - 1)
    assert all("Another agent" not in str(request) for server in servers for request in server.requests)


def test_a_profiles_names_are_matched_to_the_models(cli, servers, plain):
    profile = {"protocol": "panel", "agents": ["z", "y", "x"], "min_support": 0.6}
    plain.http.put("/v1/profiles/three", json=profile).raise_for_status()
    flags = ("--url", plain.url, "--profile", "three")
    assert "Stop: 2 of 2 asked" in cli("debate", "Q?", *endpoints(servers), *flags).out
    assert [len(server.requests) for server in servers] == [0, 1, 1]
    assert "Stop: 2 of 2 asked" in cli("debate", "Q?", *endpoints(servers, "pqr"), *flags).out
    assert [len(server.requests) for server in servers] == [1, 2, 1]
    assert "the profile's panel is z, y, x" in cli("debate", "Q?", *endpoints(servers, "xyq"), *flags).err


def test_a_file_of_questions_logs_the_whole_panel_in_one_round(cli, servers, settings, tmp_path):
    (questions := tmp_path / "questions.jsonl").write_text('{"question": "Q?", "gold": "A"}\n')
    log = tmp_path / "log.jsonl"
    assert not cli("debate", questions, *endpoints(servers, "mmm"), "--settings", settings, "--out", log).status
    line = json.loads(log.read_text())
    (round,) = line["rounds"]
    assert [agent["agent"] for agent in round["agents"]] == line["settings"]["agents"] == ["m", "m#2", "m#3"]


def test_a_key_goes_only_to_the_server_that_it_is_named_for(cli, servers, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    command = ("debate", "Q?", "--protocol", "panel", *endpoints(servers))
    assert "sent to none" in cli(*command).err
    assert [server.keys for server in servers] == [{None}] * 3
    cli(*command, "--key-env", "-", "--key-env", "OPENAI_API_KEY", "--key-env", "-")
    assert [server.keys for server in servers] == [{None}, {None, "Bearer secret"}, {None}]
    assert "once for each --base-url" in cli(*command, "--key-env", "OPENAI_API_KEY").err
