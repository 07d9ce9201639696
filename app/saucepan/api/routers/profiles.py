"""Profiles."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from saucepan.api.dependencies import Admin, BodyDep, Reader, SessionsDep
from saucepan.api.openapi import errors, reply, request_body
from saucepan.api.parameters import IfMatch, ProfileName, VersionQuery
from saucepan.api.responses import StructResponse
from saucepan.core.profiles import Profile, ProfileList
from saucepan.service.profiles import etag

router = APIRouter(prefix="/v1/profiles", tags=["profiles"])


@router.get("", responses={200: reply(ProfileList)})
async def list_profiles(caller: Reader, sessions: SessionsDep) -> Response:
    """List the latest version of every profile."""
    return StructResponse(ProfileList(tuple(await sessions.profiles.latest(caller.tenant))))


_TAGGED = reply(Profile, headers={"ETag": "The version's tag, for `If-Match`."})


@router.get("/{name}", responses={200: _TAGGED, **errors(404)})
async def get_profile(
    name: ProfileName, caller: Reader, sessions: SessionsDep, query: Annotated[VersionQuery, Query()]
) -> Response:
    """Return a profile's latest version, or an older one. Until it is first put, `default` is an empty version 0."""
    return _tagged(await sessions.profiles.get(caller.tenant, name, query.version))


@router.put("/{name}", responses={200: _TAGGED}, openapi_extra=request_body(Profile))
async def put_profile(name: ProfileName, caller: Admin, sessions: SessionsDep, body: BodyDep) -> Response:
    """Add a version, which replaces the whole of the profile for new sessions."""
    return _tagged(await sessions.profiles.add(caller.tenant, name, await body.document(Profile)))


@router.patch("/{name}", responses={200: _TAGGED, **errors(404, 412)}, openapi_extra=request_body(Profile))
async def patch_profile(
    name: ProfileName, caller: Admin, sessions: SessionsDep, body: BodyDep, tags: IfMatch
) -> Response:
    """Add a version that is the latest with these changes (RFC 7396). Null returns a setting to its default."""
    return _tagged(await sessions.profiles.update(caller.tenant, name, await body.merge_patch(), tags))


def _tagged(profile: Profile) -> Response:
    return StructResponse(profile, headers={"ETag": etag(profile)})
