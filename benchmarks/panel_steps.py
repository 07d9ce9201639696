"""What a panel's step costs beside a debate's round: python -m benchmarks steps"""

import functools
import json
import math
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
    """A plan is set against a certified debate, since each round under a certificate also reads its promise."""
    certified = calibrated(0.99, models=[NAMES[:5], NAMES[:7], NAMES], team_sizes=[5])
    profiles = {"debate": {}, "panel": PANEL, "certified": certified, "planned": _planned()}
    with on_redis(folder) as (service, _):
        for name, profile in profiles.items():
            service.http.put(f"/v1/profiles/{name}", json=profile).raise_for_status()
        runs = [functools.partial(_run, Caller(service.port), _bodies(name)) for name in profiles]
        for run in runs:
            verdicts = list(map(json.loads, run()))
            assert [(each["done"], each["warnings"]) for each in verdicts] == [(False, []), (False, []), (True, [])]
        times = dict(zip(profiles, medians(*runs, repeats=500), strict=True))

    def compare(name: str, panel: str, debate: str, at_most: float = math.inf) -> Figure:
        detail = f"{times[panel] / len(STEPS) * 1e3:.2f} ms against {times[debate] / len(STEPS) * 1e3:.2f}"
        return Figure(name, times[panel] / times[debate], detail, at_most=at_most)

    yield compare("a step with no plan, in a debate's rounds", "panel", "debate", 1.2)
    yield compare("a step with a plan, in a certified debate's rounds", "planned", "certified", 1.2)
    yield compare("a step with a plan, in an uncertified debate's rounds", "planned", "debate")
