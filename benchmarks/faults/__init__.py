"""Debates through two service processes, while parts of the system fail."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.faults.runner import run
from benchmarks.faults.scenes import SCENES
from benchmarks.measuring import Figure

DEFAULT_ROUNDS = 10_000


def faults(folder: Path, scenes: Iterable[str] = SCENES, rounds: int = DEFAULT_ROUNDS) -> Iterator[Figure]:
    """Yield a figure for each scene: the sum of its failures, with each kind's count and what was done."""
    for name in scenes:
        (home := folder / name).mkdir()
        result = run(name, home, rounds)
        parts = {"done": result.volume, "failures": result.failures, "errors retried": result.errors}
        detail = "".join(
            f"\n    {title}: " + ("; ".join(f"{count:,} {what}" for what, count in counts.items()) or "none")
            for title, counts in parts.items()
        )
        yield Figure(f"{name}, failures", sum(result.failures.values()), detail, at_most=0)
