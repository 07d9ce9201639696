"""One worker's application."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from saucepan.api import openapi, problems, routes
from saucepan.api.bodies import Budget
from saucepan.api.context import Parts
from saucepan.api.edge import Edge
from saucepan.api.logs import logger
from saucepan.api.metrics import Metrics
from saucepan.console import pages
from saucepan.errors import RequestError, Unavailable
from saucepan.intake.readers import Intake
from saucepan.server.config import Config
from saucepan.service.sessions import Sessions
from saucepan.store import Store, open_store


def create_app(config: Config) -> FastAPI:
    access, metrics, intake = config.access(), Metrics(), Intake(config.readers)
    store = open_store(config.store.get_secret_value(), wait_replicas=config.wait_replicas)
    budget = Budget(config.body_budget_mib * 2**20, config.queue_seconds, config.body_seconds)
    parts = Parts(store, Sessions(store, metrics.record), intake, access, budget, metrics)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if access.metrics_locked:
            logger.warning("API keys are set but SAUCEPAN_METRICS_KEY is not, so nobody can read /metrics")
        intake.warm()
        inspection = asyncio.create_task(_inspect(store))
        yield
        inspection.cancel()
        await store.close()
        intake.close()

    app = FastAPI(
        title="Saucepan",
        routes=[*(each.route for each in routes.table.operations), *pages.ROUTES],
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _no_route},
    )
    app.openapi = functools.cache(lambda: openapi.document(routes.table.operations))  # type: ignore[method-assign]
    app.add_middleware(Edge, parts=parts)
    return app


async def _inspect(store: Store) -> None:
    """Report on the store's set-up, as soon as it can be reached. The service starts either way."""
    reported = False
    while True:
        try:
            for concern in await store.concerns():
                logger.warning(concern)
            return
        except Unavailable as error:
            if not reported:
                logger.warning("requests will get a 503 until the store answers: %s", error.__cause__ or error)
            reported = True
        await asyncio.sleep(1)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    status = HTTPStatus(error.status_code)
    refusal = RequestError("no route takes this method and path; /docs lists them", code="no_route")
    refusal.status = status.value
    response = problems.respond(refusal)
    response.headers.update(error.headers or {})
    return response
