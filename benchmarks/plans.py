"""Certified plans on public panels, beside the simple alternatives. REFERENCE_DATA names the folder that holds them."""

import json
import math
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.analysis import DYLAN, draw, log_or_exit
from benchmarks.measuring import Caller, Figure, medians
from saucepan import Profile, Tracker
from saucepan.analysis import rules
from saucepan.analysis.alternatives import POLICIES, compare
from saucepan.analysis.logs import read_debates
from saucepan.certify.calibrating import calibrate
from saucepan.certify.certifying import Fit, Study, replay
from saucepan.certify.debates import Debate
from saucepan.certify.spending import Spending
from tests.harness.panels import debates_of, follow, public_panel, replies
from tests.harness.processes import SAUCEPAN
from tests.harness.service import Service

TARGET, CONFIDENCE, LABELS, DRAWS = 0.1, 0.9, 2000, 20
# The least that a plan must accept, and the most that it may spend.
FLOORS = {"juries/winogrande": (0.69, 0.5), "panels/boolq": (0.28, 0.65), "panels/medical": (0.78, 0.75)}


class Result(NamedTuple):
    """What one draw's policy does on the whole file. With no certificate, it asks everyone and accepts nothing."""

    accepted: float = 0.0
    spent: float = 1.0
    error: float = math.nan


def certified_on(sample: list[Debate], population: list[Debate], fit: Fit, target: float = TARGET) -> Result:
    study = Study.of(sample, target, CONFIDENCE, fit)
    if study is None or (chosen := study.certified(target, CONFIDENCE)) is None:
        return Result()
    decisions = study.candidates.replay(population)[chosen]
    error = 1 - decisions.right[decisions.accepted].mean()
    return Result(decisions.accepted.mean(), Spending.of(population, decisions).spent, error)


def plans(folder: Path) -> Iterator[Figure]:
    over = []
    for name, (least_accepted, most_spent) in FLOORS.items():
        logged, settings = public_panel(name)
        population, chance = debates_of(logged, **settings), np.random.default_rng(0)
        samples = [draw(population, LABELS, chance, str(number)) for number in range(DRAWS)]
        for policy in ("saucepan", "best_member", "plain_vote"):
            accepted, spent, error = np.array([certified_on(each, population, POLICIES[policy]) for each in samples]).T
            least, most = (least_accepted, most_spent) if policy == "saucepan" else (-math.inf, math.inf)
            margin = f"±{1.96 * accepted.std() / math.sqrt(DRAWS):.3f}; certified in {np.isfinite(error).sum()} draws"
            yield Figure(f"{name}, {policy}: share accepted", accepted.mean(), margin, at_least=least)
            if np.isfinite(error).any():
                certified = np.isfinite(error)
                detail = f"error {error[certified].mean():.3f}; {(error > TARGET).sum()} over the target"
                yield Figure(f"{name}, {policy}: share of the cost", spent[certified].mean(), detail, at_most=most)
            if policy == "saucepan":
                over += list(error > TARGET)
        yield Figure(
            f"{name}: sessions that differ from the replay", _differences(samples[0], logged, population), at_most=0
        )
    yield Figure("share of plans over the target", np.mean(over), f"{sum(over)} of {len(over)}", at_most=0.2)


def _differences(sample: list[Debate], logged: list[dict], population: list[Debate]) -> int:
    """Follow `ask` through the whole file with a `Tracker`, to check the replay that measures the draws."""
    profile = calibrate(sample, Profile(), TARGET).profile
    replayed = replay(population, profile.calibration)
    live = (follow(Tracker(profile=profile), replies(line)) for line in logged)
    expected = zip(replayed.round, replayed.accepted, strict=True)
    return sum((len(steps), v.action == "stop") != each for (v, steps), each in zip(live, expected, strict=True))


def giving_up(folder: Path, target: float = 0.15) -> Iterator[Figure]:
    lines = log_or_exit(DYLAN)
    debates = read_debates(lines)
    gated = read_debates(lines, calibrate(debates, Profile(), target).profile)
    policy = rules.result(gated, [rules.policy(debate.session) for debate in gated])
    yield Figure("DyLAN at 15%: share accepted", policy.accepted, f"error {policy.accepted_error:.3f}", at_least=0.23)
    yield Figure("DyLAN at 15%: share of calls saved", policy.calls_saved, at_least=0.22)
    for name, each in compare(debates, target, CONFIDENCE).policies.items():
        detail = (
            f"error {each.accepted_error:.3f}; saves {each.calls_saved:.3f} of the calls" if each else "not certified"
        )
        yield Figure(f"held out, {name}: share accepted", each.accepted if each else 0, detail)


def plan_speed(folder: Path) -> Iterator[Figure]:
    logged, settings = public_panel("panels/medical")
    (settings_file := folder / "settings.json").write_text(json.dumps(settings))
    profile_file, seconds = folder / "profile.json", {}
    for count in (1600, 16_000):
        drawn = (line | {"id": str(n)} for n, line in enumerate(random.Random(0).choices(logged, k=count)))
        (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, drawn)))
        flags = ["--settings", settings_file, "--target-error", TARGET, "--out", profile_file]
        started = time.perf_counter()
        with subprocess.Popen([*map(str, [*SAUCEPAN, "calibrate", log, *flags])], stderr=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        seconds[count] = time.perf_counter() - started
    yield Figure("seconds to plan ten members from 16,000 labels", seconds[16_000], at_most=60)
    yield Figure("its peak memory, in MiB", usage.ru_maxrss / 1024, at_most=1024)
    yield Figure("its time against a tenth of the labels", seconds[16_000] / seconds[1600], at_most=15)
    yield from _step_against_round(folder, msgspec.json.decode(profile_file.read_bytes(), type=Profile), logged[0])


def _step_against_round(folder: Path, profile: Profile, line: dict) -> Iterator[Figure]:
    """Compare a plan's first step with a debate's round of the same agents."""
    agents = [replies(line)[name] for name in profile.calibration.plan.steps[0].agents]
    debate = Profile(answer_kind="choice")

    def in_process(profile: Profile) -> float:
        trackers = [Tracker(profile=profile) for _ in range(200)]
        started = time.process_time()
        for tracker in trackers:
            tracker.add_round(agents)
        return time.process_time() - started

    ratio = statistics.median(in_process(profile) / in_process(debate) for _ in range(15))
    yield Figure(f"a step of {len(agents)} against a debate's round, in a Tracker", ratio, at_most=1.2)
    with Service(folder, None, "--log-level", "warning") as service:
        caller, bodies = Caller(service.port), []
        for name, each in (("plan", profile), ("debate", debate)):
            caller.request("PUT", f"/v1/profiles/{name}", msgspec.json.encode(each))
            bodies.append(json.dumps({"round": 1, "agents": agents, "settings": {"profile": name}}).encode())
        step, round = medians(*(lambda body=body: caller.round(body) for body in bodies), repeats=1000)
    yield Figure("the same through the service", step / round, f"{step * 1e3:.2f} ms", at_most=1.2)
