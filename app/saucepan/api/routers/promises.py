"""A profile's promise."""

from fastapi import APIRouter, Response

from saucepan.api.dependencies import Reader, ResourcesDep
from saucepan.api.openapi import errors, reply
from saucepan.api.parameters import ProfileName
from saucepan.api.responses import StructResponse
from saucepan.core.promise.views import PromiseView

router = APIRouter(prefix="/v1/profiles/{name}/promise", tags=["profiles"])


@router.get("", responses={200: reply(PromiseView), **errors(404)})
async def get_promise(name: ProfileName, caller: Reader, resources: ResourcesDep) -> Response:
    """Say whether a certificate is in force, what the labels show, and how many more are needed."""
    return StructResponse(await resources.promises.view(caller.tenant, name), headers={"Cache-Control": "no-store"})
