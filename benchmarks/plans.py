"""Certified plans on public panels, beside the simple alternatives. REFERENCE_DATA names the folder that holds them."""

import json
import math
import os
import random
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.analysis import DYLAN, draw, log_or_exit
from benchmarks.measuring import Figure
from saucepan import Profile, Tracker
from saucepan.analysis import rules
from saucepan.analysis.alternatives import POLICIES, compare
from saucepan.analysis.logs import read_debates
from saucepan.certify.calibrating import calibrate
from saucepan.certify.certifying import Fit, Study
from saucepan.certify.debates import Debate
from saucepan.certify.results import Ending, Result
from saucepan.core.records import Session
from tests.harness.panels import debates_of, follow, public_panel, replies
from tests.harness.processes import SAUCEPAN

TARGET, CONFIDENCE, LABELS, DRAWS = 0.1, 0.9, 2000, 20
# The least that a plan must accept, and the most that it may spend.
FLOORS = {"juries/winogrande": (0.69, 0.5), "panels/boolq": (0.28, 0.65), "panels/medical": (0.78, 0.75)}


class Draw(NamedTuple):
    """What one draw's policy does on the whole file. With no certificate, it asks everyone and accepts nothing."""

    accepted: float = 0.0
    spent: float = 1.0
    error: float = math.nan


def following_ask(sample: list[Debate], logged: list[dict]) -> Draw:
    """Certify a plan, and put each question to a `Tracker` that has it. A call with no cost counts 1."""
    if (profile := calibrate(sample, Profile(), TARGET).profile) is None:
        return Draw()
    right, spent, whole = [], 0.0, 0.0
    for line in logged:
        costs = {name: reply.get("cost", 1) for name, reply in replies(line).items()}
        verdict, steps = follow(Tracker(profile=profile), replies(line))
        spent += sum(costs[name] for step in steps for name in step)
        whole += sum(costs.values())
        if verdict.action == "stop":
            right.append(verdict.answer == line["gold"])
    return Draw(len(right) / len(logged), spent / whole, 1 - statistics.mean(right))


def alternative(sample: list[Debate], population: list[Debate], fit: Fit) -> Draw:
    study = Study.of(sample, TARGET, CONFIDENCE, fit)
    if study is None or (chosen := study.certified(TARGET, CONFIDENCE)) is None:
        return Draw()
    result = study.candidates.replay(population)[chosen].result(population)
    return Draw(result.accepted, result.spent, result.accepted_error)


def _figures(
    name: str, results: list[Draw], least_accepted: float = -math.inf, most_spent: float = math.inf
) -> Iterator[Figure]:
    accepted, spent, error = np.array(results).T
    certified = np.isfinite(error)
    margin = f"±{1.96 * accepted.std() / math.sqrt(DRAWS):.3f}; certified in {certified.sum()} draws"
    yield Figure(f"{name}: share accepted", accepted.mean(), margin, at_least=least_accepted)
    if certified.any():
        detail = f"error {error[certified].mean():.3f}; {(error > TARGET).sum()} over the target"
        yield Figure(f"{name}: share of the cost", spent[certified].mean(), detail, at_most=most_spent)


def plans(folder: Path) -> Iterator[Figure]:
    over = []
    for name, floors in FLOORS.items():
        logged, settings = public_panel(name)
        population, chance = debates_of(logged, **settings), np.random.default_rng(0)
        samples = [draw(population, LABELS, chance, str(number)) for number in range(DRAWS)]
        results = [following_ask(sample, logged) for sample in samples]
        over += [result.error > TARGET for result in results]
        yield from _figures(f"{name}, the plan", results, *floors)
        for policy in ("best_member", "plain_vote"):
            yield from _figures(f"{name}, {policy}", [alternative(s, population, POLICIES[policy]) for s in samples])
    yield Figure("share of plans over the target", np.mean(over), f"{sum(over)} of {len(over)}", at_most=0.2)


def giving_up(folder: Path, target: float = 0.15) -> Iterator[Figure]:
    lines = log_or_exit(DYLAN)
    debates = read_debates(lines)
    gated = read_debates(lines, calibrate(debates, Profile(), target).profile)
    policy = Result.of(gated, [rules.policy(debate.session) for debate in gated])
    yield Figure("DyLAN at 15%: share accepted", policy.accepted, f"error {policy.accepted_error:.3f}", at_least=0.23)
    yield Figure("DyLAN at 15%: share of calls saved", policy.calls_saved, at_least=0.22)
    for name, each in _uncertified(debates).items():
        detail = f"error {each.accepted_error:.3f}; saves {each.calls_saved:.3f} of the calls"
        yield Figure(f"with no labels, {name}: share accepted", each.accepted, detail)
    for name, each in compare(debates, target, CONFIDENCE).policies.items():
        detail = (
            f"error {each.accepted_error:.3f}; saves {each.calls_saved:.3f} of the calls" if each else "not certified"
        )
        yield Figure(f"held out, {name}: share accepted", each.accepted if each else 0, detail)


def _uncertified(debates: list[Debate]) -> dict[str, Result]:
    def three_agree(session: Session) -> Ending:
        return rules.ending(session, 1, accepted=session.rounds[0].tally.leading_votes >= 3)

    both = {"the default gate": rules.policy, "three agree in round 1": three_agree}
    return {name: Result.of(debates, [rule(debate.session) for debate in debates]) for name, rule in both.items()}


def plan_speed(folder: Path) -> Iterator[Figure]:
    logged, settings = public_panel("panels/medical")
    (settings_file := folder / "settings.json").write_text(json.dumps(settings))
    profile_file, seconds = folder / "profile.json", {}
    for count in (1600, 16_000):
        drawn = (line | {"id": str(n)} for n, line in enumerate(random.Random(0).choices(logged, k=count)))
        (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, drawn)))
        flags = ["--settings", settings_file, "--target-error", TARGET, "--out", profile_file]
        with subprocess.Popen([*map(str, [*SAUCEPAN, "calibrate", log, *flags])], stderr=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        seconds[count] = usage.ru_utime + usage.ru_stime
    yield Figure("processor seconds to plan ten members from 16,000 labels", seconds[16_000], at_most=60)
    yield Figure("its peak memory, in MiB", usage.ru_maxrss / 1024, at_most=1024)
    yield Figure("its time against a tenth of the labels", seconds[16_000] / seconds[1600], at_most=15)
