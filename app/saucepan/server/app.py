"""One worker's application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from importlib import metadata

from fastapi import FastAPI

from saucepan import tracing
from saucepan.api import openapi, problems
from saucepan.api.budget import BodyBudget
from saucepan.api.dependencies import Resources
from saucepan.api.logs import logger
from saucepan.api.long_polls import LongPolls
from saucepan.api.metrics import Metrics
from saucepan.api.middleware import RequestMiddleware
from saucepan.api.routers import ROUTERS
from saucepan.console import pages
from saucepan.errors import Unavailable
from saucepan.intake.readers import Intake
from saucepan.server.config import Config
from saucepan.service.sessions import Sessions
from saucepan.store import Store, open_store


def create_app(config: Config) -> FastAPI:
    access, metrics, intake = config.access(), Metrics(), Intake(config.readers)
    store = open_store(config.store.get_secret_value(), wait_replicas=config.wait_replicas)
    budget = BodyBudget(config.body_budget_mib * 2**20, config.queue_seconds, config.body_seconds)
    long_polls = LongPolls(config.max_waits)
    resources = Resources(
        store, Sessions(store, metrics.record), intake, access, budget, config.rates(), long_polls, metrics
    )

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, LongPolls]]:
        if access.metrics_locked:
            logger.warning("API keys are set but SAUCEPAN_METRICS_KEY is not, so nobody can read /metrics")
        intake.warm()
        tracing.start()
        inspection = asyncio.create_task(_inspect(store))
        # The server keeps this state, and `HttpProtocol` uses it to end the long polls at a shutdown.
        yield {"long_polls": long_polls}
        inspection.cancel()
        await store.close()
        intake.close()
        tracing.flush()

    app = FastAPI(
        title="Saucepan",
        version=metadata.version("saucepan"),
        description=metadata.metadata("saucepan")["Summary"],
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own spans and logs would export query strings and exceptions' text, which can hold answers.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.resources = resources
    for router in ROUTERS:
        app.include_router(router)
    app.router.routes += pages.ROUTES
    problems.add_exception_handlers(app)
    app.add_middleware(RequestMiddleware, access=access, metrics=metrics)
    openapi.extend(app)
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
