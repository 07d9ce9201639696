"""A profile's report."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from saucepan.api.dependencies import Reader, SessionsDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import Day, ProfileName, QueryModel
from saucepan.api.responses import StructResponse
from saucepan.core.limits import MAX_SEGMENT_CHARS
from saucepan.core.report.views import Report

router = APIRouter(prefix="/v1/profiles/{name}/report", tags=["profiles"])


class ReportQuery(QueryModel):
    since: Day | None = Field(None, description="The first day, in UTC. The default gives seven days.")
    until: Day | None = Field(None, description="The last day, in UTC. The default is today.")
    segment: str | None = Field(None, max_length=MAX_SEGMENT_CHARS, description="Only this segment's sessions.")


@router.get("", responses={200: reply(Report), **errors(404)})
async def get_report(
    name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[ReportQuery, Query()]
) -> Response:
    """Say what a profile accepted, escalated, spent and saved in a period, by day and by segment."""
    report = await sessions.reports.report(caller.tenant, name, query.since, query.until, query.segment or None)
    return StructResponse(report, headers={"Cache-Control": "no-store"})
