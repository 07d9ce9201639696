"""The path and query parameters that several routes share."""

from datetime import UTC, date, datetime
from typing import Annotated

from fastapi import Depends, Header, Path, Request, params
from fastapi.dependencies.utils import get_flat_params
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from saucepan.core.limits import MAX_WAIT_SECONDS, NAME_PATTERN
from saucepan.errors import Invalid
from saucepan.store import Query
from saucepan.store.base import POSITION_PATTERN
from saucepan.verdict import Action

SessionId = Annotated[str, Path(pattern=NAME_PATTERN, examples=["q-17"])]
ProfileName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["strict"])]


class QueryModel(BaseModel):
    """The base of a route's query parameters."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


async def check_query(request: Request) -> None:
    """Refuse a query parameter that the route does not declare, or that is given twice.

    FastAPI ignores the first, so `DELETE …?dry_run=1` would delete. Of the second it takes the last value, so
    `min_support=1&min_support=0` would pass a gate. Every route's caller dependency runs this check.
    """
    if not request.scope["query_string"]:
        return
    declared = get_flat_params(request.scope["route"].dependant)
    known = [each.alias for each in declared if not isinstance(each.field_info, params.Path | params.Header)]
    for name in request.query_params:
        if name not in known:
            raise invalid_parameter(name, f"is not a known field; this route takes {', '.join(known) or 'none'}")
        if len(request.query_params.getlist(name)) > 1:
            raise invalid_parameter(name, "is given twice")


def invalid_parameter(name: str, complaint: str, place: str = "query") -> Invalid:
    name = name[:100]
    return Invalid(f"in the {place}, {name} {complaint}", pointer="/" + name.replace("~", "~0").replace("/", "~1"))


def entity_tags(header: str) -> list[str]:
    """Return the tags of an If-Match or If-None-Match header. A proxy that compresses replies marks tags as weak."""
    return [tag.strip().removeprefix("W/") for tag in header.split(",")]


async def _expected_tags(
    if_match: Annotated[str | None, Header(description="An ETag. If the tag has changed, this is a 412.")] = None,
) -> list[str] | None:
    return None if if_match is None or if_match.strip() == "*" else entity_tags(if_match)


IfMatch = Annotated[list[str] | None, Depends(_expected_tags)]


def _parse_time(text: str) -> datetime:
    # The plus of an offset that was not escaped arrives as a space.
    try:
        time = datetime.fromisoformat(text[:11] + text[11:].replace(" ", "+"))
    except ValueError:
        raise ValueError("is not an ISO 8601 date or time, such as 2026-12-25T09:30:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_day(text: str) -> date:
    try:
        return _parse_time(text).astimezone(UTC).date()
    except OverflowError:
        raise ValueError("is out of range") from None


Time = Annotated[datetime, PlainValidator(_parse_time), WithJsonSchema({"type": "string"})]
Day = Annotated[date, PlainValidator(_parse_day), WithJsonSchema({"type": "string"})]


class Filters(QueryModel):
    action: Action | None = Field(None, description="The decision's action; `continue` while there is none.")
    profile: str | None = Field(None, pattern=NAME_PATTERN)
    labelled: bool | None = None
    audited: bool | None = None
    since: Time | None = Field(None, description="Begun at or after this ISO 8601 date or time; UTC by default.")
    profile_version: int | None = Field(None, ge=0, le=2**31 - 1, description="Needs `profile`.")
    id_prefix: str | None = Field(
        None, pattern=NAME_PATTERN, description="Matches are listed in the order of their ids."
    )
    label_counts: bool | None = Field(None, description="Whether a label would count towards a certificate.")

    def as_query(self) -> Query:
        return Query(**{name: getattr(self, name) for name in Filters.model_fields})


class PageQuery(Filters):
    cursor: str | None = Field(None, pattern=POSITION_PATTERN, description="An earlier page's `next`.")
    limit: int = Field(50, ge=1, le=500)


class WaitQuery(QueryModel):
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS, description="The most seconds to wait.")


class VersionQuery(QueryModel):
    version: int | None = Field(None, ge=0, le=2**31 - 1, description="The default is the latest.")
