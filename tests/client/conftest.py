import asyncio
import contextlib
import socket

import pytest

from saucepan import AsyncClient, Client
from tests.harness.clients import Blocking
from tests.harness.nginx import Nginx
from tests.harness.service import Service


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """One service for all of the clients' tests that do not kill it."""
    with Service(tmp_path_factory.mktemp("clients")) as running:
        yield running


@pytest.fixture
def own(tmp_path):
    with Service(tmp_path) as service:
        yield service


@pytest.fixture
def client(plain):
    with Client(plain.url, on_unavailable="raise", timeout=30) as opened:
        yield opened


@pytest.fixture(params=["Client", "AsyncClient"])
def connect(request):
    """Opens each of the two clients in turn. Either has the blocking interface, and is closed after the test."""
    with asyncio.Runner() as runner, contextlib.ExitStack() as stack:

        def connect(url, **options):
            options = {"timeout": 30} | options
            blocking = request.param == "Client"
            client = Client(url, **options) if blocking else Blocking(AsyncClient(url, **options), runner)
            stack.callback(client.close)
            return client

        yield connect


@pytest.fixture
def nginx(plain, tmp_path):
    with Nginx(tmp_path, plain.url) as proxy:
        yield proxy


@pytest.fixture
def silent():
    """A port that accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
