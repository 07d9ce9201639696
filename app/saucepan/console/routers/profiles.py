"""The list of profiles, and a profile's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from saucepan import store
from saucepan.api.dependencies import SessionsDep
from saucepan.api.parameters import ProfileName, VersionQuery
from saucepan.console.dependencies import Reader
from saucepan.console.errors import PageRoute
from saucepan.console.parameters import PageParameters
from saucepan.console.rendering import render
from saucepan.console.track_record import track_record
from saucepan.core.settings import merge

router = APIRouter(prefix="/profiles", route_class=PageRoute)


class ProfileQuery(VersionQuery, PageParameters):
    model_config = PageParameters.model_config


@router.get("")
async def profiles_page(request: Request, caller: Reader, sessions: SessionsDep) -> Response:
    rows = [
        (profile, merge(profile), await sessions.promises.view(caller.tenant, profile.name or ""))
        for profile in await sessions.profiles.latest(caller.tenant)
    ]
    return render(request, "profiles", {"profiles": rows})


@router.get("/{name}")
async def profile_page(
    request: Request, name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[ProfileQuery, Query()]
) -> Response:
    tenant = caller.tenant
    profile = latest = await sessions.profiles.get(tenant, name)
    if query.version is not None:
        profile = await sessions.profiles.get(tenant, name, query.version)
    promise = await sessions.promises.view(tenant, name)
    to_label = store.Query(review=True, profile=name, label_counts=True, since=promise.since)
    values = {
        "profile": profile,
        "settings": merge(profile),
        "latest": latest.version,
        "promise": promise,
        "to_label": await sessions.count(tenant, to_label),
        "record": await track_record(sessions, tenant, profile),
    }
    return render(request, "profile", values)
