"""A profile's report, as a page and as CSV."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import ProfileName
from saucepan.api.routers import reports
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.rendering import render
from saucepan.errors import Invalid
from saucepan.formats.report_csv import report_csv

PERIOD_DAYS = (1, 7, 30, 90)

router = APIRouter(prefix="/profiles/{name}", route_class=PageRoute)


class ReportQuery(reports.ReportQuery, PageParameters):
    """The API's parameters, where a blank one counts as left out."""


@router.get("/report")
async def report_page(
    request: Request, name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[ReportQuery, Query()]
) -> Response:
    today = datetime.now(UTC).date()
    values = {
        "name": name,
        "query": query,
        "today": today,
        "periods": {days: today - timedelta(days - 1) for days in PERIOD_DAYS},
        "target": (await sessions.promises.view(caller.tenant, name)).target_error,
    }
    try:
        report = whole = await sessions.reports.report(caller.tenant, name, query.since, query.until, None)
    except Invalid as error:
        request.state.error = error
        return render(request, "report", values | {"report": None, "error": error, "segments": []}, error.status)
    if query.segment:
        report = await sessions.reports.report(caller.tenant, name, query.since, query.until, query.segment)
    segments = [each.segment for each in whole.segments]
    return render(request, "report", values | {"report": report, "segments": segments})


@router.get("/report.csv")
async def report_download(
    name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[ReportQuery, Query()]
) -> Response:
    report = await sessions.reports.report(caller.tenant, name, query.since, query.until, query.segment)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}-{report.since}-to-{report.until}.csv"',
        "Cache-Control": "no-store",
    }
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return Response(report_csv(report).encode("utf-8-sig"), media_type="text/csv", headers=headers)
