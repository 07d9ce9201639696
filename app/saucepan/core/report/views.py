"""The report as users see it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any

from msgspec import Struct

from saucepan.core.limits import MAX_SEGMENTS
from saucepan.core.promise.intervals import error_interval
from saucepan.core.report.counters import (
    NO_SEGMENT,
    OTHER_SEGMENTS,
    SEGMENT_PREFIX,
    UNITS_PER_DOLLAR,
    CounterRow,
    Counts,
    total,
)


class Figures(Struct, frozen=True, kw_only=True):
    """What some sessions came to. Every figure is null for a period in which nothing was being counted.

    `checked` counts the accepted answers that were audited and labelled by a person or a rule. `error` is the interval
    of the share of them that is wrong. `cost` and `cost_saved` are in US dollars, and null if any call's cost is
    unknown. `known_cost` is that of all calls but the `unpriced_calls`.
    """

    sessions: int | None = None
    accepted: int | None = None
    escalated: int | None = None
    checked: int | None = None
    wrong: int | None = None
    error: tuple[float, float] | None = None
    calls: int | None = None
    calls_saved: int | None = None
    cost: float | None = None
    cost_saved: float | None = None
    known_cost: float | None = None
    unpriced_calls: int | None = None


class DayFigures(Figures, frozen=True, kw_only=True):
    """The sessions that began on one day, in UTC."""

    day: date


class SegmentFigures(Figures, frozen=True, kw_only=True):
    """The sessions of one segment. `segment` is null for those that named none."""

    segment: str | None


class Report(Figures, frozen=True, kw_only=True):
    """What a profile did from `since` to `until`, both included.

    Sessions that began before `counted_since` are in no figure, and `days` leaves out the days before it.
    `other_segments` has the sessions of segments past the limit. `message` says if either applies.
    """

    profile: str
    since: date
    until: date
    segment: str | None
    counted_since: datetime
    days: tuple[DayFigures, ...] = ()
    segments: tuple[SegmentFigures, ...] = ()
    other_segments: Figures | None = None
    message: str = ""


def days_between(since: date, until: date) -> list[date]:
    return [since + timedelta(days) for days in range((until - since).days + 1)]


def report_view(
    profile: str, since: date, until: date, segment: str | None, rows: Iterable[CounterRow], counted_since: datetime
) -> Report:
    """Sum a period's counters, or only those of one segment."""
    by_day = defaultdict[date, list[Counts]](list, {day: [] for day in days_between(counted_since.date(), until)})
    by_row, overflowed = defaultdict[str, list[Counts]](list), False
    for row in rows:
        overflowed |= row.row == OTHER_SEGMENTS
        if segment is None or row.row == SEGMENT_PREFIX + segment:
            by_day[row.day].append(row.counts)
            by_row[row.row].append(row.counts)
    days = tuple(DayFigures(day=day, **_figures(by_day[day])) for day in sorted(by_day) if day >= since)
    others = by_row.pop(OTHER_SEGMENTS, None)
    segments = [
        SegmentFigures(segment=None if name == NO_SEGMENT else name.removeprefix(SEGMENT_PREFIX), **_figures(counts))
        for name, counts in sorted(by_row.items())
    ]
    notes = []
    if since <= counted_since.date():
        notes.append(f"There are no figures from before {counted_since:%Y-%m-%d %H:%M} UTC, when counting began.")
    if overflowed:
        notes.append(
            f"A profile reports {MAX_SEGMENTS} segments a month. Sessions of further ones are counted together, "
            "and are missing from their own segment's figures."
        )
    return Report(
        **(_figures(counts for each in by_day.values() for counts in each) if days else {}),
        profile=profile,
        since=since,
        until=until,
        segment=segment,
        counted_since=counted_since,
        days=days,
        segments=tuple(sorted(segments, key=lambda each: -(each.sessions or 0))),
        other_segments=Figures(**_figures(others)) if others else None,
        message=" ".join(notes),
    )


def _figures(rows: Iterable[Counts]) -> dict[str, Any]:
    counts = total(rows)
    figures: dict[str, Any] = counts._asdict()
    figures["known_cost"] = counts.cost / UNITS_PER_DOLLAR
    figures["cost"] = None if counts.unpriced_calls else figures["known_cost"]
    figures["cost_saved"] = None if figures.pop("unpriced_calls_saved") else counts.cost_saved / UNITS_PER_DOLLAR
    return figures | {"error": error_interval(counts.wrong, counts.checked, None)}
