"""The geometry of the inline SVG charts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from saucepan.core.limits import MAX_REPORT_DAYS
from saucepan.core.records import Round
from saucepan.core.report.views import Figures, Report, days_between


@dataclass(frozen=True)
class Frame:
    """Maps values from 0 to `top` onto a box, which has a column for each round or day."""

    columns: int
    top: float = 1.0
    left: float = 36
    right: float = 412
    upper: float = 10
    lower: float = 186
    most_ticks: int = 10

    @property
    def column(self) -> float:
        return (self.right - self.left) / self.columns

    @property
    def bar(self) -> float:
        return round(min(0.7 * self.column, 44), 1)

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
        return range(0, self.columns, math.ceil(self.columns / self.most_ticks))


def trace_frame(rounds: int) -> Frame:
    return Frame(rounds, left=0, right=84, upper=3, lower=25)


def entropy_frame(rounds: Sequence[Round]) -> Frame:
    return Frame(len(rounds), _round_up(max(0.01, *(each.tally.entropy for each in rounds))))


def plotted_days(report: Report) -> list[date]:
    """Return the report's days, after those of its period that have no figures."""
    return days_between(max(report.since, report.until - timedelta(MAX_REPORT_DAYS - 1)), report.until)


def day_frame(report: Report, top: float) -> Frame:
    return Frame(len(plotted_days(report)), top, left=56, right=404, most_ticks=5)


def stack(figures: Figures, names: Iterable[str]) -> Iterator[tuple[str, float, float]]:
    """Yield each named figure that is known and not zero, with its bottom and top in a stacked bar."""
    top = 0.0
    for name in names:
        if value := getattr(figures, name):
            yield name, top, top + value
            top += value


def stacked_frame(report: Report, names: Iterable[str]) -> Frame:
    most = max((top for day in report.days for _, _, top in stack(day, names)), default=1)
    # The middle grid line of a plot of counts must be a whole number.
    return day_frame(report, 2 if most == 1 else _round_up(most))


def highest_error(rows: Iterable[Figures], target: float | None) -> float:
    """Return the end of an axis that holds the target and every row's interval."""
    return _round_up(max(0.01, target or 0, *(row.error[1] for row in rows if row.checked and row.error)))


def _round_up(value: float) -> float:
    """Return the least of 1, 2, 4, 6 and 8 times a power of ten that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 4, 6, 8, 10, 20) if step * power >= value)
