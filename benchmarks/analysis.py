"""The offline commands, on the 4,796 public DyLAN debates. REFERENCE_DATA names the folder that holds them."""

import copy
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measuring import Figure, timed
from saucepan.analysis.calibrating import calibrate
from saucepan.analysis.certifying import CANDIDATES, Trial
from saucepan.analysis.fitting import fit_curves
from saucepan.analysis.logs import Debate, log_lines, read_debates
from saucepan.analysis.rounds import Rounds
from saucepan.core.calibration import Curve
from saucepan.core.profiles import Profile
from tests.harness.processes import saucepan
from tests.harness.shared import DATA

LOG = DATA / "debates/dylan-math-gpt-3.5.jsonl.gz"
RUNS, DRAWS, TARGET = 200, 2400, 0.14


def _lines() -> list[tuple[str, bytes]]:
    if not LOG.exists():
        sys.exit(f"{LOG} is absent; set REFERENCE_DATA, or name other benchmarks")
    return list(log_lines([LOG]))


def evaluating(folder: Path) -> Iterator[Figure]:
    debates = [json.loads(line) for _, line in _lines()]
    copies = (
        each | {"id": f"{each['id']}-{n}", "group": f"{each['group']}-{n}"} for n in range(10) for each in debates
    )
    (tenfold := folder / "tenfold.jsonl").write_text("\n".join(map(json.dumps, copies)))
    one, ten = (timed(lambda log=log: saucepan("evaluate", log, "--json").check_returncode()) for log in (LOG, tenfold))
    yield Figure("seconds for 4,796 debates", one, at_most=15)
    yield Figure("time for ten times the debates", ten / one, f"{ten:.0f} s", at_most=15)


def _drawn(debate: Debate, name: str) -> Debate:
    """The debate as a group of its own, with what has been worked out for it kept."""
    drawn = copy.copy(debate)
    vars(drawn).update(id=name, group=name)
    return drawn


def certifying(folder: Path) -> Iterator[Figure]:
    population = read_debates(_lines())
    whole, random = Rounds(population), np.random.default_rng(0)

    def on_the_whole_file(curves: tuple[Curve, ...], threshold: float) -> tuple[bool, float]:
        (decided,) = whole.replay(whole.now.probability(curves), whole.later.probability(curves), [threshold])
        return (decided.accepted & ~decided.right).sum() > TARGET * decided.accepted.sum(), decided.accepted.mean()

    certified, uncorrected = [], []
    for run in range(RUNS):
        places = random.integers(len(population), size=DRAWS)
        sample = [_drawn(population[place], f"{run}-{draw}") for draw, place in enumerate(places)]
        profile = calibrate(sample, Profile(), TARGET).profile
        certified.append(
            on_the_whole_file(profile.calibration.curves, profile.min_probability) if profile else (False, 0)
        )
        trial = Trial.of(sample, curves := fit_curves(sample, Rounds(sample)))
        best = np.argmax(np.where(trial.wrong <= TARGET * trial.accepted, trial.accepted, -1))
        uncorrected.append(on_the_whole_file(curves, CANDIDATES[best]))

    (over, accepted), (naive_over, naive_accepted) = np.mean(certified, axis=0), np.mean(uncorrected, axis=0)
    yield Figure("certified: share of runs over the 14% target", over, at_most=0.1)
    yield Figure("certified: mean share accepted", accepted, at_least=0.18)
    yield Figure("uncorrected: share of runs over the target", naive_over, at_least=0.3)
    yield Figure("uncorrected: mean share accepted", naive_accepted)
