"""What a panel's step costs beside a debate's round: python -m benchmarks steps"""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Caller, Figure, medians
from benchmarks.rounds import on_redis
from tests.harness.profiles import calibrated
from tests.harness.service import new_id

NAMES = [f"model-{number}" for number in range(9)]
PANEL = {"protocol": "panel", "agents": NAMES, "min_support": 0.5}
# Nobody has a majority before the last reply, so every session runs in full.
ANSWERS = dict(zip(NAMES, "ABABABABA", strict=True))
# A panel with no plan asks in these steps. The plan and the debate post the same, so that all read as much.
STEPS = [NAMES[:5], NAMES[5:7], NAMES[7:]]


def _planned() -> dict:
    """Return a certified profile whose plan weighs each vote by its logprob, and never ends early."""
    profile = calibrated(protocol="panel", agents=NAMES, models=[], team_sizes=[len(NAMES)], entropy_sources=[])
    scale = {"source": "answer_logprob", "values": list(range(-15, 1)), "scores": list(range(16)), "optional": True}
    steps, asked = [], []
    for names in STEPS:
        asked += names
        steps.append({"agents": names, "weights": {name: [0.5, 0.01] for name in asked}})
    plan = {"members": {name: {"models": [name], "scales": [scale]} for name in NAMES}, "steps": steps}
    profile["calibration"] |= {"curves": [], "plan": plan}
    profile["calibration"]["certificate"]["bounds"] = [{"accept": None, "give_up": 0}] * (len(STEPS) - 1)
    return PANEL | profile


def _bodies(profile: str) -> list[bytes]:
    """Return rounds as a client sends them once it has read the replies, which leaves the service the least to do."""
    read = {"entropy": 0.3, "answer_logprob": -0.2, "input_tokens": 200, "output_tokens": 20, "cost": 0.001}
    rounds = ([{"agent": name, "model": name, "answer": ANSWERS[name], **read} for name in names] for names in STEPS)
    return [
        json.dumps({"round": number, "settings": {"profile": profile}, "agents": agents}).encode()
        for number, agents in enumerate(rounds, 1)
    ]


def _run(caller: Caller, rounds: list[bytes]) -> list[bytes]:
    path = f"/v1/sessions/{new_id()}/rounds"
    return [caller.ok("POST", path, body) for body in rounds]


def steps(folder: Path) -> Iterator[Figure]:
    profiles = {"debate": {}, "panel": PANEL, "planned": _planned()}
    with on_redis(folder) as (service, _):
        for name, profile in profiles.items():
            service.http.put(f"/v1/profiles/{name}", json=profile).raise_for_status()
        runs = [functools.partial(_run, Caller(service.port), _bodies(name)) for name in profiles]
        for run in runs[1:]:
            verdicts = list(map(json.loads, run()))
            assert [each["ask"] for each in verdicts] == [*STEPS[1:], []] and not verdicts[-1]["warnings"], verdicts
        debate, *panels = (seconds / len(STEPS) for seconds in medians(*runs, repeats=500))
    for name, seconds in zip(("with no plan", "with a plan"), panels, strict=True):
        detail = f"{seconds * 1e3:.2f} ms against {debate * 1e3:.2f}"
        yield Figure(f"a step {name}, in a debate's rounds", seconds / debate, detail, at_most=1.2)
