"""The files that commands create hold answers and labels, so only their owner may read them."""

import gzip
import os

import pytest

from tests.compatibility.release import LATEST
from tests.harness.processes import saucepan
from tests.harness.service import Service
from tests.harness.shared import ROOT


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.slow
@pytest.mark.parametrize("upgraded", [False, True], ids=["new", "upgraded"])
def test_the_database_and_its_log_are_private(tmp_path, upgraded):
    if upgraded:
        (tmp_path / "s.db").write_bytes(gzip.decompress((LATEST.fixtures / "sqlite.db.gz").read_bytes()))
    with Service(tmp_path, f"sqlite:///{tmp_path}/s.db") as service:
        service.debate("AAA")
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("s.db*")}
    assert modes == dict.fromkeys(["s.db", "s.db-wal", "s.db-shm"], 0o600)


@pytest.mark.slow
def test_what_a_command_writes_is_private(tmp_path):
    assert not saucepan("evaluate", ROOT / "examples/debates.jsonl.gz", "--report", tmp_path / "r.html").returncode
    assert (tmp_path / "r.html").stat().st_mode & 0o777 == 0o600
