"""The routes' query parameters."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from saucepan.core.limits import Count, Name, Share
from saucepan.errors import invalid
from saucepan.store import Query
from saucepan.store.base import POSITION_PATTERN
from saucepan.verdict import Action

Minimum = Annotated[Share | None, Meta(description="Replaces the session's minimum; `null` removes it.")]


class GateQuery(Struct, frozen=True, forbid_unknown_fields=True):
    min_support: Minimum | UnsetType = UNSET
    min_confidence: Minimum | UnsetType = UNSET
    min_probability: Minimum | UnsetType = UNSET
    answer: Annotated[str, Meta(description="Fails the gate unless it is the leader.")] | UnsetType = UNSET


class Filters(Struct, frozen=True, forbid_unknown_fields=True):
    action: (
        Annotated[Action, Meta(description="The decision's action; `continue` while there is none.")] | UnsetType
    ) = UNSET
    profile: Name | UnsetType = UNSET
    labelled: bool | UnsetType = UNSET
    audited: bool | UnsetType = UNSET
    since: (
        Annotated[str, Meta(description="Begun at or after this ISO 8601 date or time; UTC by default.")] | UnsetType
    ) = UNSET

    def as_query(self) -> Query:
        return Query(
            action=self.action or None,
            profile=self.profile or None,
            labelled=None if self.labelled is UNSET else self.labelled,
            audited=None if self.audited is UNSET else self.audited,
            since=None if self.since is UNSET else _time(self.since),
        )


class PageQuery(Filters, frozen=True):
    cursor: Annotated[str, Meta(pattern=POSITION_PATTERN, description="An earlier page's `next`.")] | UnsetType = UNSET
    limit: Annotated[int, Meta(ge=1, le=500)] = 50


class VersionQuery(Struct, frozen=True, forbid_unknown_fields=True):
    version: Count | UnsetType = UNSET


def _time(text: str) -> datetime:
    # The plus of an offset that was not escaped arrives as a space.
    spelt = text[:11] + text[11:].replace(" ", "+")
    try:
        time = datetime.fromisoformat(spelt)
    except ValueError:
        raise invalid("since", "is not an ISO 8601 date or time, such as 2026-12-25T09:30:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
