"""A CSV history, from the command line to a promise that holds. The rows are generated, and say nothing of quality."""

import json

import pytest

from saucepan import Client
from tests.harness.promises import Traffic
from tests.harness.service import new_id

AGENTS = ("--agents", "fast,good,best")


def history(path, rows=400, separator=","):
    """Write a history in which `fast` is wrong once in five, `good` once in ten, and `best` once in 50."""
    lines = [["Question", "fast", "good", "best", "Gold"]]
    for n in range(rows):
        gold, other = ("yes", "no") if n % 3 else ("no", "yes")
        answers = [other if n % period == turn else gold for period, turn in ((5, 0), (10, 1), (50, 2))]
        lines.append([f"question {n}", *answers, gold])
    path.write_text("".join(separator.join(line) + "\n" for line in lines))
    return path


def ask(service, profile, **models):
    """Run a panel whose members all say yes, and return its last verdict and whom it asked."""
    with Client(service.url, on_unavailable="raise") as client:
        session, asked = client.session(profile=profile), []
        while session.ask:
            asked += session.ask
            verdict = session.add_round({name: {"answer": "yes", "model": models.get(name)} for name in session.ask})
    return verdict, asked


def test_one_command_turns_a_history_into_a_panel_whose_promise_holds(cli, service, tmp_path):
    name, table = new_id(), history(tmp_path / "history.csv")
    run = cli("calibrate", table, *AGENTS, "--target-error", 0.1, "--url", service.url, "--profile", name, "--apply")
    assert run.status == 0 and "Its promise is holding" in run.err and "Warning" not in run.err
    assert service.http.get(f"/v1/profiles/{name}/promise").json()["audit_rate"] == 0.05
    verdicts, asked = zip(*(ask(service, name) for _ in range(5)), strict=True)
    assert {verdict.action for verdict in verdicts} == {"stop"} and min(map(len, asked)) < 3


def test_a_member_with_another_model_puts_the_session_outside_the_certificate(cli, service, tmp_path):
    name, models = new_id(), {"fast": "f-1", "good": "g-1", "best": "b-1"}
    agents = ",".join(f"{agent}={model}" for agent, model in models.items())
    arguments = ("--agents", agents, "--target-error", 0.1, "--url", service.url, "--profile", name, "--apply")
    assert cli("calibrate", history(tmp_path / "history.csv"), *arguments).status == 0
    assert ask(service, name, **models)[0].action == "stop"
    verdict, _ = ask(service, name, fast="f-2", good="g-2", best="b-2")
    assert verdict.action == "escalate" and "uncertified" in [each.check for each in verdict.gate.failed]


@pytest.mark.slow
def test_the_service_certifies_a_panels_plan_from_a_history_replayed_as_audited(cli, service, tmp_path):
    panel = {"protocol": "panel", "agents": ["fast", "good", "best"], "max_rounds": 3, "audit_rate": 0.01}
    traffic = Traffic(service, **panel)
    replay = ("replay", *AGENTS, "--audited", "--url", service.url, "--profile", traffic.profile)
    assert cli(*replay, history(tmp_path / "history.csv", 20)).status == 0
    traffic.wait(labels=20)
    assert cli(*replay, history(tmp_path / "history.csv", 250)).status == 0
    traffic.wait(state="holding", labels=250)
    assert traffic.stored()["calibration"]["plan"] and ask(service, traffic.profile)[0].action == "stop"

    traffic.patch(audit_rate=1)
    verdict, asked = ask(service, traffic.profile)
    assert (verdict.action, sorted(asked)) == ("stop", ["best", "fast", "good"])


def test_a_new_team_is_certified_in_shadow_and_takes_over_with_no_gap(cli, service, tmp_path):
    def certify(name, model):
        agents, table = f"fast={model},good={model},best={model}", history(tmp_path / f"{model}.csv")
        flags = ("--agents", agents, "--target-error", 0.1, "--url", service.url, "--profile", name, "--apply")
        assert cli("calibrate", table, *flags).status == 0

    def action(name, model):
        return ask(service, name, fast=model, good=model, best=model)[0].action

    certify(old := new_id(), "old")
    certify(new := new_id(), "new")
    assert (action(old, "old"), action(new, "new"), action(old, "new")) == ("stop", "stop", "escalate")


def test_a_stored_profile_keeps_its_protocol(cli, plain, tmp_path):
    traffic = Traffic(plain)
    flags = ("--target-error", 0.1, "--url", plain.url, "--profile", traffic.profile, "--apply")
    assert cli("calibrate", history(tmp_path / "history.csv"), *AGENTS, *flags).status == 0
    verdict = plain.post(new_id(), 1, [{"answer": "yes"}] * 3, settings={"profile": traffic.profile}).json()
    assert (verdict["action"], verdict["ask"]) == ("stop", None)


def test_a_history_as_a_spreadsheet_saves_it_reads_like_a_clean_one(cli, tmp_path):
    clean, saved = history(tmp_path / "clean.csv", 40), history(tmp_path / "saved.csv", 40, ";")
    saved.write_text("\ufeffOur answers;;;;\n" + saved.read_text() + ";;;;\n", newline="\r\n")
    first, second = (json.loads(cli("evaluate", path, *AGENTS, "--json").out) for path in (clean, saved))
    assert first["policy"] == second["policy"] and first["debates"] == 40


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("a,b,gold\n1,1,1\n", (), "--agents a,b,c"),
        ("a,b,gold\n1,1,1\n", ("--agents", "a,c"), "a column named c; line 1 has a, b, gold"),
        ("a,b,gold\n1,1,1\n", ("--agents", "a,A"), "cannot take 'A'"),
        ("a,b,gold\n1,1,1\n1,2,3,4\n", ("--agents", "a,b"), 'history.csv:3: has "4" under no heading'),
        ("a,b,a_cost,gold\n1,1,free,1\n", ("--agents", "a,b"), 'history.csv:2: a_cost has "free"'),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(cli, tmp_path, content, flags, message):
    (table := tmp_path / "history.csv").write_text(content)
    run = cli("calibrate", table, *flags)
    assert run.status == 2 and message in run.err


def test_a_replay_that_follows_the_verdicts_asks_fewer_members_and_can_be_repeated(cli, plain, tmp_path):
    name = new_id()
    panel = {"protocol": "panel", "agents": ["fast", "good", "best"], "min_support": 0.6}
    plain.http.put(f"/v1/profiles/{name}", json=panel).raise_for_status()
    table = history(tmp_path / "history.csv", 10)
    for _ in range(2):
        assert cli("replay", table, *AGENTS, "--follow", "--url", plain.url, "--profile", name).status == 0
    report = plain.http.get(f"/v1/profiles/{name}/report").json()
    # `fast` and `good` differ on three of the ten questions, and only then is `best` asked.
    assert (report["accepted"], report["calls"], report["calls_saved"]) == (10, 23, 7)


def test_a_replay_that_follows_the_verdicts_ends_a_debate_at_its_decision(cli, plain, tmp_path):
    id, log = new_id(), tmp_path / "log.jsonl"
    log.write_text(json.dumps({"id": id, "rounds": [{"agents": [{"answer": "A"}] * 3}] * 3}))
    assert "1 debate and 1 round: 1 stop" in cli("replay", log, "--follow", "--url", plain.url).out


def test_a_replay_that_follows_the_verdicts_finds_members_who_are_named_by_numbers(cli, plain, tmp_path):
    name, log = new_id(), tmp_path / "log.jsonl"
    panel = {"protocol": "panel", "agents": ["1", "2", "3"], "min_support": 0.6}
    plain.http.put(f"/v1/profiles/{name}", json=panel).raise_for_status()
    agents = [{"agent": number, "answer": "A"} for number in (1, 2, 3)]
    log.write_text(json.dumps({"id": new_id(), "rounds": [{"agents": agents}]}))
    assert "1 stop" in cli("replay", log, "--follow", "--url", plain.url, "--profile", name).out
