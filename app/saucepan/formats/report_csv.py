"""A profile's report as a table for spreadsheets."""

import csv
import io

from saucepan.core.report.views import Figures, Report
from saucepan.formats.spreadsheet import as_text

_COUNTS = ("sessions", "accepted", "escalated", "checked", "wrong", "calls", "calls_saved", "unpriced_calls")
_DOLLARS = ("cost", "cost_saved", "known_cost")


def report_csv(report: Report) -> str:
    """Return a row for the period, and one for each day and each segment. An unknown figure is an empty cell."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["scope", "since", "until", "segment", *_COUNTS, "error_low", "error_high", *_DOLLARS])
    period, segment = (report.since, report.until), as_text(report.segment or "")
    table.writerow(["total", *period, segment, *_cells(report)])
    table.writerows(["day", each.day, each.day, segment, *_cells(each)] for each in report.days)
    table.writerows(["segment", *period, as_text(each.segment or ""), *_cells(each)] for each in report.segments)
    if report.other_segments:
        table.writerow(["other_segments", *period, "", *_cells(report.other_segments)])
    return text.getvalue()


def _cells(figures: Figures) -> list[object]:
    error = figures.error if figures.checked and figures.error else (None, None)
    return [*(getattr(figures, name) for name in _COUNTS), *error, *(getattr(figures, name) for name in _DOLLARS)]
