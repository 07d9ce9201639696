"""`saucepan report`."""

import sys
from datetime import datetime
from typing import Annotated

import msgspec
from typer import Argument, Option

from saucepan.cli.terminal import printable, say, show, table
from saucepan.client.synchronous import Client
from saucepan.core.report.views import Figures, Report
from saucepan.core.settings import DEFAULT_PROFILE
from saucepan.core.wording import counted, dollars
from saucepan.errors import Invalid
from saucepan.formats.report_csv import report_csv

TIMEOUT_SECONDS = 60
_DAY = ["%Y-%m-%d"]
_HEADS = ("Sessions", "Accepted", "Escalated", "Wrong", "Calls", "Calls\nsaved", "Cost", "Cost\nsaved")


def report(
    name: Annotated[str | None, Argument(metavar="PROFILE", help=f"By default `{DEFAULT_PROFILE}`.")] = None,
    profile: Annotated[str | None, Option(help="The same as PROFILE.")] = None,
    since: Annotated[datetime | None, Option(formats=_DAY, help="The first day, in UTC. By default, a week.")] = None,
    until: Annotated[datetime | None, Option(formats=_DAY, help="The last day, in UTC. By default, today.")] = None,
    segment: Annotated[str | None, Option(help="Only this segment's sessions.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    url: Annotated[str, Option(envvar="SAUCEPAN_URL", help="The service.")] = "http://127.0.0.1:8000",
    api_key: Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="The service's key.")] = None,
) -> None:
    """Say what a profile accepted, escalated, spent and saved, by day and by segment."""
    if as_json and as_csv:
        raise Invalid("pass --json or --csv, not both")
    if name and profile and name != profile:
        raise Invalid("a report is of one profile; name only one")
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS, spool=None) as client:
        period = {"since": since and since.date(), "until": until and until.date()}
        found = client.report(name or profile or DEFAULT_PROFILE, segment=segment, **period)
    if as_json:
        print(msgspec.json.encode(found).decode())
    elif as_csv:
        # Without the byte order mark, Excel reads UTF-8 as the local code page.
        sys.stdout.buffer.write(report_csv(found).encode("utf-8-sig"))
        if found.message:
            say(found.message)
    else:
        show_report(found)


def show_report(report: Report) -> None:
    segment = f", segment {report.segment}" if report.segment else ""
    show(f"Profile {report.profile}{segment}, from {report.since} to {report.until} (UTC)", style="bold")
    if report.message:
        show(report.message)
    if report.sessions is None:
        return
    table(["Day", *_HEADS], [*([str(each.day), *_cells(each)] for each in report.days), ["All", *_cells(report)]])
    if any(each.segment for each in report.segments):
        rows = [[printable(each.segment or "(no segment)"), *_cells(each)] for each in report.segments]
        others = [["(other segments)", *_cells(report.other_segments)]] if report.other_segments else []
        table(["Segment", *_HEADS], rows + others)
    if undecided := report.sessions - (report.accepted or 0) - (report.escalated or 0):
        show(f"Still undecided, or abandoned: {counted(undecided, 'session')}.")
    if report.checked and report.error:
        low, high = report.error
        show(f"Audits found {report.wrong:,} wrong among {counted(report.checked, 'accepted answer')}.")
        show(f"With 95% confidence, the error is between {low:.1%} and {high:.1%}.")
    else:
        show("No accepted answer has been audited and labelled, so the error is unknown. Other labels do not count.")
    if report.unpriced_calls and report.known_cost:
        show(f"{report.unpriced_calls:,} calls have no known cost. The others cost {dollars(report.known_cost)}.")


def _cells(figures: Figures) -> list[str]:
    return [
        *(f"{count:,}" for count in (figures.sessions, figures.accepted, figures.escalated)),
        f"{figures.wrong:,} of {figures.checked:,}",
        *(f"{count:,}" for count in (figures.calls, figures.calls_saved)),
        *("unknown" if amount is None else dollars(amount) for amount in (figures.cost, figures.cost_saved)),
    ]
