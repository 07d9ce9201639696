import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.harness.model_server import ModelServer
from tests.harness.processes import environment
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.shared import program

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

for name in os.environ.keys() - environment().keys():
    del os.environ[name]
# Tests run side by side, and a numeric library's idle threads would spin on the cores that they share.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session", autouse=True)
def _state_of_the_run(tmp_path_factory):
    """Keep the clients' spool out of the user's own folder, also in fixtures that outlive a test."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    return Path(os.environ["XDG_STATE_HOME"])


@pytest.fixture(autouse=True)
def default_spool(_state_of_the_run, monkeypatch):
    """The folder of the clients' spool. Each test has its own, so that none sends another's sessions."""
    state = _state_of_the_run / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    return state / "saucepan"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("module")


@pytest.fixture(scope="module")
def redis(folder):
    program("redis-server")
    with Redis(folder) as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def store_url(request, folder):
    return request.getfixturevalue("redis").url if request.param == "redis" else f"sqlite:///{folder}/shared.db"


@pytest.fixture(scope="module")
def service(folder, store_url):
    """A service on each store."""
    with Service(folder, store_url) as running:
        yield running


@pytest.fixture(scope="module")
def plain(folder):
    """A service for tests in which the store plays no part."""
    with Service(folder) as running:
        yield running


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server
