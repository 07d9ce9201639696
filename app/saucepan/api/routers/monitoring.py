"""The probes and the metrics."""

import asyncio

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from saucepan.api.dependencies import ResourcesDep
from saucepan.api.openapi import errors
from saucepan.api.parameters import check_query

router = APIRouter(tags=["monitoring"], dependencies=[Depends(check_query)])


class Health(BaseModel):
    status: str = "ok"


@router.get("/healthz")
async def healthz() -> Health:
    """Answer while the process is alive."""
    return Health()


@router.get("/readyz", responses=errors(503))
async def readyz(resources: ResourcesDep) -> Health:
    """Answer while the store does."""
    resources.check_started()
    await resources.store.ping()
    return Health()


@router.get("/metrics", response_class=PlainTextResponse, responses=errors(401, 403))
async def metrics(request: Request, resources: ResourcesDep) -> Response:
    """Return Prometheus metrics, summed over this service's workers. With keys set, send the metrics key."""
    resources.access.check_metrics(request.headers.get("authorization", ""))
    return Response(await asyncio.to_thread(resources.metrics.exposition), media_type="text/plain; version=0.0.4")
