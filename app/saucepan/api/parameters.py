"""The path and query parameters that several routes share."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Header, Path, Request
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from saucepan.core.limits import MAX_WAIT_SECONDS, NAME_PATTERN
from saucepan.errors import invalid
from saucepan.store import Query
from saucepan.store.base import POSITION_PATTERN
from saucepan.verdict import Action

SessionId = Annotated[str, Path(pattern=NAME_PATTERN, examples=["q-17"])]
ProfileName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["strict"])]


class QueryModel(BaseModel):
    """The base of every route's query parameters. A misspelt parameter is an error, and is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


async def _refuse_query(request: Request) -> None:
    for name in request.query_params:
        raise invalid(name[:100], "is not a known query parameter; this route takes none")


# For the `dependencies` of a route with no `QueryModel`. Routes of release 0.1.0 that ignored a query still do.
NO_QUERY = Depends(_refuse_query)


def refuse_repeated_parameters(request: Request) -> None:
    """FastAPI would take the last value, so `min_support=1&min_support=0` would pass a gate."""
    if request.scope["query_string"]:
        seen = set()
        for name, _ in request.query_params.multi_items():
            if name in seen:
                raise invalid(name[:100], "is given twice in the query")
            seen.add(name)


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


Time = Annotated[datetime, PlainValidator(_parse_time), WithJsonSchema({"type": "string"})]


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
