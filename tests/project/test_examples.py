import json
import subprocess
import sys

import pytest

from saucepan import (
    Tracker,
)
from tests.harness import model_server
from tests.harness.model_server import completion
from tests.harness.processes import environment
from tests.harness.shared import ROOT, program


def expected():
    tracker = Tracker(answer_kind="number")
    return [tracker.add_round(responses) for responses in model_server.ROUNDS][-1]


def run_example(name, service, models, cwd=None, **variables):
    command = [sys.executable if name.endswith(".py") else program("node"), ROOT / "examples" / name]
    env = environment(
        OPENAI_BASE_URL=models.url, OPENAI_API_KEY="-", MODEL="m", STRONG_MODEL="strong", SAUCEPAN_URL=service.url
    )
    return subprocess.run(command, capture_output=True, text=True, env=env | variables, cwd=cwd, timeout=120)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["agent_processes.py", "autogen_debate.py", "langgraph_debate.py", "node_loop.mjs", "openai_loop.py"]
)
def test_an_example_of_the_recorded_debate_runs(plain, models, name):
    before = plain.metric("saucepan_rounds_total")
    run = run_example(name, plain, models)
    assert run.stdout.endswith("escalate 68 0.64\n"), run.stderr
    assert plain.metric("saucepan_rounds_total") == before + 3
    assert plain.http.get("/v1/sessions?limit=1").json()["sessions"][0]["confidence"] == pytest.approx(
        expected().confidence
    )


@pytest.mark.slow
def test_the_cascade_sends_each_escalation_to_the_stronger_model_once(plain, models, tmp_path):
    def answer(request):
        if request["model"] == "strong":
            return 200, completion("The answer is 68."), {}
        return (200, completion("The answer is 68."), {}) if "17 * 4" in request["messages"][0]["content"] else None

    models.intercept = answer
    for runs in (1, 2):
        run = run_example("cascade.py", plain, models, cwd=tmp_path)
        assert run.stdout.endswith("17 * 4? stop 68\nWhat is 63 - 10 + 15? strong answers 68\n"), run.stderr
        assert sum(request["model"] == "strong" for request in models.requests) == runs
    stopped, escalated = plain.http.get("/v1/sessions?limit=2").json()["sessions"]
    assert stopped["outcome"] is None
    assert {"gold": "68", "source": "model", "by": "strong"}.items() <= escalated["outcome"].items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("third", "printed"), [(20.0, "refund $20.00: Says a.\n"), (25, "Send to a reviewer. In dispute: amount\n")]
)
def test_the_jury_decides_or_names_the_field_in_dispute(plain, models, third, printed):
    def answer(request):
        model = request["model"]
        decision = {"reason": f"Says {model}.", "verdict": "refund", "amount": third if model == "c" else 20}
        return 200, completion(json.dumps(decision)), {}

    models.intercept = answer
    run = run_example("jury.py", plain, models, MODELS="a,b,c")
    assert run.stdout == printed, run.stderr


def test_the_panel_calls_its_third_endpoint_only_on_a_disagreement(plain, models):
    def answer(request):
        wrong = request["model"] == "cheap" and "63" in request["messages"][-1]["content"]
        return 200, completion(f"The answer is {15 if wrong else 68}."), {}

    models.intercept = answer
    names = ("cheap", "medium", "strong")
    variables = {f"{name.upper()}_{key}": v for name in names for key, v in (("URL", models.url), ("MODEL", name))}
    run = run_example("panel.py", plain, models, **variables)
    endings = [line.partition("? ")[2] for line in run.stdout.splitlines()]
    assert endings == [f"stop 68 after cheap, medium{rest}" for rest in ("", ", strong", "")], run.stderr
    assert len(models.requests) == 7
