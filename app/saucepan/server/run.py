"""Running the service under uvicorn."""

import asyncio
import contextlib
import gc
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from typing import Any

import prometheus_client
import uvicorn
from fastapi import FastAPI
from pydantic import SecretStr

from saucepan.api import logs
from saucepan.api.metrics import MULTIPROCESS_VARIABLE
from saucepan.errors import Invalid, Unavailable
from saucepan.memory import keep_freed_memory
from saucepan.server.app import create_app
from saucepan.server.config import Config, load
from saucepan.server.protocol import HttpProtocol
from saucepan.store import open_store
from saucepan.store.migrations import is_migrated

# Longer than a body may take by default, with its time in the queue.
SHUTDOWN_SECONDS = 75
# Longer than a load balancer's usual idle time of 60 s, so that it closes a connection before we do.
KEEP_ALIVE_SECONDS = 75

# With Python's default of 700, the collector keeps scanning the objects of requests that are still in flight.
GC_THRESHOLD = 20_000
# How long a thread that matches answers may keep the event loop waiting for the GIL. The default is 5 ms.
THREAD_SWITCH_SECONDS = 0.0005

UVICORN_OPTIONS: dict[str, Any] = {
    "log_config": None,
    "access_log": False,
    "server_header": False,
    "http": HttpProtocol,
    "ws": "none",
    "proxy_headers": False,
    "timeout_keep_alive": KEEP_ALIVE_SECONDS,
    "timeout_graceful_shutdown": SHUTDOWN_SECONDS,
}


def serve(config: Config) -> None:
    keys = "API keys" if config.access().keys else "no API keys"
    config.check()
    asyncio.run(_check_store(config))
    logs.configure(config.log_level)
    with listen(config) as listener:  # Gives a plain message if the address is not available.
        url, port = address(listener), listener.getsockname()[1]
    with contextlib.ExitStack() as stack:
        os.environ.update(config.model_copy(update={"port": port}).environment())
        if config.workers > 1:
            os.environ[MULTIPROCESS_VARIABLE] = stack.enter_context(tempfile.TemporaryDirectory("-saucepan"))
        store = config.store.get_secret_value().partition(":")[0]
        logs.logger.info("serving on %s with a %s store and %s", url, store, keys)
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            host=config.host,
            port=port,
            workers=config.workers,
            **UVICORN_OPTIONS,
        )


def listen(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        return socket.create_server((config.host, config.port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Invalid(f"cannot listen on {config.host}:{config.port}: {cause}; try another --port") from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def worker() -> FastAPI:
    config = load()
    logs.configure(config.log_level)
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    if supervisor := multiprocessing.parent_process():
        # A worker that outlived a killed supervisor would hold the port against its successor.
        def follow() -> None:
            supervisor.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=follow, daemon=True).start()
    app = create_app(config)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    keep_freed_memory()
    return app


async def _check_store(config: Config) -> None:
    """Stop the start for a store that will never be usable. A Redis that is only unavailable may recover."""
    url = config.store.get_secret_value()
    store = open_store(url, wait_replicas=config.wait_replicas)
    try:
        await is_migrated(store)
        await store.concerns()
        await store.ping()
    except Unavailable as error:
        if url.startswith("sqlite"):
            raise Invalid(f"cannot use {url}: {error}") from None
        if error.code != Unavailable.code:
            raise Invalid(f"cannot use Redis: {error}") from None
    finally:
        await store.close()


@contextlib.contextmanager
def temporary_service(port: int) -> Iterator[str]:
    """A service on loopback, on a thread, with no keys and a store that is deleted after. Yields its URL."""
    with tempfile.TemporaryDirectory("-saucepan") as folder:
        # Built without validation, which is also what keeps the SAUCEPAN_* variables out of it.
        config = Config.model_construct(port=port, store=SecretStr(f"sqlite:///{folder}/saucepan.db"))
        logs.configure("warning")
        with listen(config) as listener:
            options: dict[str, Any] = UVICORN_OPTIONS | {"timeout_graceful_shutdown": 1}
            server = uvicorn.Server(uvicorn.Config(create_app(config), **options))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield address(listener)
            finally:
                server.should_exit = True
                thread.join()
