"""Debates and panels through two service processes, while parts of the system fail."""

import functools
import math
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.faults.runner import run
from benchmarks.faults.scenes import SCENES
from benchmarks.measuring import Figure

DEFAULT_ROUNDS = 100_000


def faults(folder: Path, scenes: Collection[str] = SCENES, rounds: int = DEFAULT_ROUNDS) -> Iterator[Figure]:
    """Yield a figure for each scene: the sum of its failures, with each kind's count and what was done.

    The scenes share `rounds`. Each spends much of its time waiting, so they run side by side.
    """
    with ProcessPoolExecutor() as pool:
        yield from pool.map(functools.partial(_figure, folder, math.ceil(rounds / len(scenes))), scenes)


def _figure(folder: Path, rounds: int, name: str) -> Figure:
    (home := folder / name).mkdir()
    result = run(name, home, rounds)
    parts = {"done": result.volume, "failures": result.failures, "errors retried": result.errors}
    detail = "".join(
        f"\n    {title}: " + ("; ".join(f"{count:,} {what}" for what, count in counts.items()) or "none")
        for title, counts in parts.items()
    )
    return Figure(f"{name}, failures", sum(result.failures.values()), detail, at_most=0)
