"""The geometry of the inline SVG charts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from saucepan.core.records import Round

MOST_TICKS = 10


@dataclass(frozen=True)
class Frame:
    """Maps rounds and values from 0 to `top` onto a box, with each round in the middle of its own column."""

    rounds: int
    top: float = 1.0
    left: float = 36
    right: float = 412
    upper: float = 10
    lower: float = 186

    @property
    def column(self) -> float:
        return (self.right - self.left) / self.rounds

    def x(self, index: float) -> float:
        return round(self.left + (index + 0.5) * self.column, 1)

    def y(self, value: float) -> float:
        return round(self.lower - min(max(value / self.top, 0), 1) * (self.lower - self.upper), 1)

    def points(self, values: Iterable[float | None]) -> str:
        return " ".join(f"{self.x(index)},{self.y(value)}" for index, value in enumerate(values) if value is not None)

    def band(self, rounds: Sequence[Round]) -> str:
        """Return the outline of μ ± √v. It runs a little past the ends, so that one round has a band too."""
        spread = [(index, each.state.mu, math.sqrt(each.state.v)) for index, each in enumerate(rounds)]
        edged = [(-0.12, *spread[0][1:]), *spread, (len(rounds) - 0.88, *spread[-1][1:])]
        outline = [(at, mu + sd) for at, mu, sd in edged] + [(at, mu - sd) for at, mu, sd in reversed(edged)]
        return " ".join(f"{self.x(at)},{self.y(value)}" for at, value in outline)

    def ticks(self) -> range:
        return range(0, self.rounds, math.ceil(self.rounds / MOST_TICKS))


def trace_frame(rounds: int) -> Frame:
    return Frame(rounds, left=0, right=84, upper=3, lower=25)


def entropy_frame(rounds: Sequence[Round]) -> Frame:
    """Return a frame whose top is the least of 1, 2, 4 and 10 times a power of ten that holds every round."""
    most = max(0.01, *(each.tally.entropy for each in rounds))
    power = 10.0 ** math.floor(math.log10(most))
    return Frame(len(rounds), next(step * power for step in (1, 2, 4, 10, 20) if step * power >= most))
