"""The offline commands, on public debates and juries. REFERENCE_DATA names the folder that holds them."""

import copy
import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import Figure, timed
from saucepan.analysis.logs import read_debates
from saucepan.certify.calibrating import calibrate
from saucepan.certify.candidates import fit_thresholds
from saucepan.certify.debates import Debate
from saucepan.certify.rounds import Rounds
from saucepan.core.calibration import Curve
from saucepan.core.plans import Bounds
from saucepan.core.profiles import Profile
from saucepan.formats.json_lines import numbered_lines
from tests.harness.processes import saucepan
from tests.harness.shared import DATA

DYLAN = DATA / "debates/dylan-math-gpt-3.5.jsonl.gz"
JURIES = DATA / "juries/winogrande.jsonl.gz"


def log_or_exit(log: Path) -> list[tuple[str, bytes]]:
    if not log.exists():
        sys.exit(f"{log} is absent; set REFERENCE_DATA, or name other benchmarks")
    return list(numbered_lines(log))


def evaluating(folder: Path) -> Iterator[Figure]:
    debates = [json.loads(line) for _, line in log_or_exit(DYLAN)]
    copies = (
        each | {"id": f"{each['id']}-{n}", "group": f"{each['group']}-{n}"} for n in range(10) for each in debates
    )
    (tenfold := folder / "tenfold.jsonl").write_text("\n".join(map(json.dumps, copies)))
    one, ten = (
        timed(lambda log=log: saucepan("evaluate", log, "--json").check_returncode()) for log in (DYLAN, tenfold)
    )
    yield Figure("seconds for 4,796 debates", one, at_most=15)
    yield Figure("time for ten times the debates", ten / one, f"{ten:.0f} s", at_most=15)


def draw(population: list[Debate], size: int, random: np.random.Generator, name: str) -> list[Debate]:
    """Draw with replacement. Each debate is a group of its own, and keeps what has been worked out for it."""
    sample = [copy.copy(population[place]) for place in random.integers(len(population), size=size)]
    for number, debate in enumerate(sample):
        vars(debate).update(id=f"{name}-{number}", group=f"{name}-{number}")
    return sample


class Gates(NamedTuple):
    """For each draw: whether its gate is over the target on the whole file, and the share of the file it accepts."""

    over: list[bool]
    accepted: list[float]

    def figures(self, name: str, least_accepted: float = -math.inf, **over: float) -> Iterator[Figure]:
        """`over` has the bounds on the share of draws that are over the target."""
        yield Figure(f"{name}: share of draws over the target", np.mean(self.over), **over)
        margin = f"±{1.96 * np.std(self.accepted) / math.sqrt(len(self.accepted)):.3f}"
        yield Figure(f"{name}: mean share accepted", np.mean(self.accepted), margin, at_least=least_accepted)


def _certify_draws(population: list[Debate], runs: int, size: int, target: float) -> tuple[Gates, Gates]:
    """Return the certified gates of `runs` draws with replacement, and the gates that look best on each draw."""
    whole, random = Rounds(population), np.random.default_rng(0)
    certified, uncorrected = Gates([], []), Gates([], [])

    def measure(gates: Gates, curves: tuple[Curve, ...], bounds: tuple[Bounds, ...]) -> None:
        (decided,) = whole.replay_calibrated(curves, [bounds])
        gates.over.append((decided.accepted & ~decided.right).sum() > target * decided.accepted.sum())
        gates.accepted.append(decided.accepted.mean())

    for run in range(runs):
        sample = draw(population, size, random, str(run))
        if profile := calibrate(sample, Profile(), target).profile:
            measure(certified, profile.calibration.curves, profile.calibration.certificate.all_bounds)
        else:
            measure(certified, (), (Bounds(None, 0),))
        gates = fit_thresholds(sample)
        accepted, wrong = np.array([(d.accepted.sum(), (d.accepted & ~d.right).sum()) for d in gates.replay(sample)]).T
        measure(uncorrected, gates.model, gates.bounds[np.argmax(np.where(wrong <= target * accepted, accepted, -1))])
    return certified, uncorrected


def certifying(folder: Path) -> Iterator[Figure]:
    certified, uncorrected = _certify_draws(read_debates(log_or_exit(DYLAN)), 200, 2400, 0.14)
    yield from certified.figures("DyLAN at 14%, certified", at_most=0.1, least_accepted=0.18)
    yield from uncorrected.figures("DyLAN at 14%, uncorrected", at_least=0.3)


def juries(folder: Path) -> Iterator[Figure]:
    certified, uncorrected = _certify_draws(read_debates(log_or_exit(JURIES)), 100, 1000, 0.1)
    yield from certified.figures("WinoGrande at 10%, certified", at_most=0.1, least_accepted=0.5)
    yield from uncorrected.figures("WinoGrande at 10%, uncorrected")
    stripped = [(place, re.sub(rb'"(answer_logprob|model)":[^,]*,', b"", line)) for place, line in log_or_exit(JURIES)]
    certified, _ = _certify_draws(read_debates(stripped), 100, 1000, 0.1)
    yield from certified.figures("the same without answer_logprob and model")
