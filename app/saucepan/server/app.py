"""One worker's application."""

import asyncio
import contextlib
import dataclasses
import signal
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial
from importlib import metadata

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from saucepan import tracing
from saucepan.api import openapi, problems
from saucepan.api.budget import BodyBudget
from saucepan.api.dependencies import Resources
from saucepan.api.logs import logger
from saucepan.api.long_polls import LongPolls
from saucepan.api.metrics import Metrics
from saucepan.api.middleware import RequestMiddleware
from saucepan.api.routers import ROUTERS
from saucepan.console.routers import add_console
from saucepan.intake.readers import Intake
from saucepan.providers.prices import load_price_list
from saucepan.server import background
from saucepan.server.config import Config
from saucepan.server.startup import Startup
from saucepan.service.changes import Changes
from saucepan.service.feed import Feed
from saucepan.service.open_rounds import OpenRounds
from saucepan.service.promises.keeper import Keeper
from saucepan.service.sessions import Sessions
from saucepan.service.waits import Waits
from saucepan.store import open_store
from saucepan.webhooks.delivery import Sender, remove_old_events

# A longer migration carries on while the worker answers its probes.
STARTUP_SECONDS = 5


def create_app(config: Config) -> FastAPI:
    access, metrics, intake = config.access(), Metrics(), Intake(config.readers)
    store = open_store(config.store.get_secret_value(), wait_replicas=config.wait_replicas)
    budget = BodyBudget(config.body_budget_mib * 2**20, config.queue_seconds, config.body_seconds)
    startup = Startup(store)
    long_polls = LongPolls(config.max_waits)
    if judge := config.judge():
        judge = dataclasses.replace(judge, observe=metrics.matcher_round)
    changes, waits = Changes(store, metrics.record, judge, feed=not config.no_feed), Waits(store)
    sessions, feed = Sessions(changes), Feed(changes, waits)
    open_rounds = OpenRounds(sessions, changes, waits, config.max_open_rounds)
    keeper = Keeper(store, sessions.profiles, sessions.promises, metrics.promise)
    senders = [Sender(each, store, feed, waits, metrics, config.console_url()) for each in config.receivers()]
    resources = Resources(
        store=store,
        check_started=startup.check,
        sessions=sessions,
        open_rounds=open_rounds,
        feed=feed,
        intake=intake,
        access=access,
        budget=budget,
        rate_limit=config.rates(),
        long_polls=long_polls,
        metrics=metrics,
    )

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if access.metrics_locked:
            logger.warning("API keys are set but SAUCEPAN_METRICS_KEY is not, so nobody can read /metrics")
        intake.warm()
        # Loaded by the first round that needs them, the prices would hold up every other request.
        await asyncio.to_thread(load_price_list)
        tracing.start()
        _on_stop_signal(long_polls.end_all)
        repeat = partial(background.repeat, startup.finished)
        async with background.running(
            startup.run(),
            repeat("wake waiting requests", waits.listen, pause_seconds=1),
            repeat("close overdue rounds", open_rounds.close_overdue, pause_seconds=0.5),
            repeat("keep promises", keeper.poll, pause_seconds=1.5),
            repeat("remove old events", partial(remove_old_events, store, senders), pause_seconds=60),
            *(repeat("deliver webhooks", each.deliver_due, pause_seconds=0.05) for each in senders),
            *(repeat("count undelivered events", each.measure_backlog, pause_seconds=5) for each in senders),
        ):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(startup.attempted.wait(), STARTUP_SECONDS)
            yield
        await keeper.close()
        for sender in senders:
            await sender.close()
        await store.close()
        intake.close()
        tracing.stop()

    # People type their key into /docs, so its scripts come from this service and not from a CDN.
    app = FastAPIOffline(
        title="Saucepan",
        version=metadata.version("saucepan"),
        description=metadata.metadata("saucepan")["Summary"],
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/static",
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own spans and logs would export query strings and exceptions' text, which can hold answers.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.resources = resources
    for router in ROUTERS:
        app.include_router(router)
    problems.add_exception_handlers(app)
    add_console(app)
    app.add_middleware(RequestMiddleware, access=access, metrics=metrics)
    openapi.extend(app)
    return app


def _on_stop_signal(callback: Callable[[], None]) -> None:
    """Call back when the server is told to stop. It ends the lifespan only after the last request has ended."""
    loop = asyncio.get_running_loop()

    def handle(servers_handler: Callable[..., object], *arguments: object) -> None:
        loop.call_soon_threadsafe(callback)
        servers_handler(*arguments)

    for number in (signal.SIGINT, signal.SIGTERM):
        if threading.current_thread() is threading.main_thread() and callable(previous := signal.getsignal(number)):
            signal.signal(number, partial(handle, previous))
