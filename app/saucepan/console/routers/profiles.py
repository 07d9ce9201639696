"""The list of profiles, and a profile's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import ProfileName, VersionQuery
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.profile_status import profile_status
from saucepan.console.rendering import render
from saucepan.console.track_record import track_record
from saucepan.core.settings import merge

router = APIRouter(prefix="/profiles", route_class=PageRoute)


class ProfileQuery(VersionQuery, PageParameters):
    """The API's parameters, where a blank one counts as left out."""


@router.get("")
async def profiles_page(request: Request, caller: Reader, sessions: SessionsDep) -> Response:
    profiles = await sessions.profiles.latest(caller.tenant)
    statuses = [await profile_status(sessions, caller.tenant, profile) for profile in profiles]
    return render(request, "profiles", {"statuses": statuses})


@router.get("/{name}")
async def profile_page(
    request: Request, name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[ProfileQuery, Query()]
) -> Response:
    tenant = caller.tenant
    profile = latest = await sessions.profiles.get(tenant, name)
    if query.version is not None:
        profile = await sessions.profiles.get(tenant, name, query.version)
    status = await profile_status(sessions, tenant, latest)
    # The page has one figure for the error. It is the promise's, once that has one.
    has_error = profile.version == latest.version and status.promise.checked
    values = {
        "profile": profile,
        "settings": merge(profile),
        "status": status,
        "pinned": query.version,
        "record": None if has_error else await track_record(sessions, tenant, profile),
    }
    return render(request, "profile", values)
