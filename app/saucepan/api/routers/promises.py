"""A profile's promise."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from saucepan.api.dependencies import Reader, SessionsDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import ProfileName
from saucepan.api.responses import StructResponse
from saucepan.core.promise.audits import AuditExport
from saucepan.core.promise.views import PromiseView
from saucepan.store.base import AUDIT_CURSOR_PATTERN

router = APIRouter(prefix="/v1/profiles/{name}/promise", tags=["profiles"])


@router.get("", responses={200: reply(PromiseView), **errors(404)})
async def get_promise(name: ProfileName, caller: Reader, sessions: SessionsDep) -> Response:
    """Say whether a certificate is in force, what the labels show, and how many more are needed."""
    return StructResponse(await sessions.promises.view(caller.tenant, name), headers={"Cache-Control": "no-store"})


@router.get("/audits", responses={200: reply(AuditExport)})
async def list_audits(
    name: ProfileName,
    caller: Reader,
    sessions: SessionsDep,
    cursor: Annotated[str | None, Query(pattern=AUDIT_CURSOR_PATTERN, description="An earlier page's `next`.")] = None,
) -> Response:
    """Return the records of the profile's audited sessions, which outlive them. Their layout is internal."""
    return StructResponse(await sessions.promises.audits(caller.tenant, name, cursor))
