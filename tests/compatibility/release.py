"""What each release stored and replied, and how today's replies are compared with that."""

import contextlib
import gzip
import json
import shutil
import subprocess
import sys
import uuid

import pytest

from tests.harness.processes import environment
from tests.harness.redis_servers import Redis
from tests.harness.service import Service
from tests.harness.shared import ROOT, program


class Release:
    """The fixtures of one release. `record` has its requests and replies."""

    def __init__(self, version, commit):
        self.version, self.commit = version, commit
        self.fixtures = ROOT / f"tests/data/release-{version}"
        self.record = json.loads(gzip.decompress((self.fixtures / "replies.json.gz").read_bytes()))
        self.sessions = self.record["sessions"]
        for session in self.sessions.values():
            _give_responses_own_ids(session["next"])
        self.export = self.fixtures / "export.jsonl.gz"
        self.exported = [json.loads(line) for line in gzip.decompress(self.export.read_bytes()).splitlines()]
        self.profile = json.loads((self.fixtures / "profile.json").read_bytes())

    @contextlib.contextmanager
    def upgraded_service(self, folder, store):
        """Run the current service on a copy of the release's "sqlite" or "redis" store."""
        with contextlib.ExitStack() as stack:
            if store == "redis":
                program("redis-server")
                shutil.copy(self.fixtures / "redis.rdb", folder / "dump.rdb")
                url = stack.enter_context(Redis(folder, f'dir "{folder}"')).url
            else:
                (folder / "old.db").write_bytes(gzip.decompress((self.fixtures / "sqlite.db.gz").read_bytes()))
                url = f"sqlite:///{folder}/old.db"
            yield stack.enter_context(Service(folder, url))


def _give_responses_own_ids(round):
    """The recorded mocks share one id, which today marks a cache's copy. Only new rounds are changed."""
    for agent in round["agents"] if round else ():
        if "response" in agent:
            agent["response"]["id"] = uuid.uuid4().hex


RELEASES = [Release("0.1.0", "83cba56"), Release("0.2.0", "4e39018")]
LATEST = RELEASES[-1]
TIMES = ("at", "created_at", "expires_at")
# A new round is read by today's rules, which may find the same answer in another way.
OF_NEW_ROUNDS = (*TIMES, "found_by")


def assert_preserved(old, new, where="reply", ignoring=()):
    """Check that `new` says all that `old` said. It may add fields and warnings, and reword messages."""
    if isinstance(old, dict):
        assert isinstance(new, dict), where
        for name, value in old.items():
            assert name in new, f"{where}.{name} is missing"
            if name in ("votes", "metadata"):
                assert new[name] == value, f"{where}.{name}"
            elif name == "warnings":
                assert _warnings(value) <= _warnings(new[name]), f"{where}.{name}"
            elif name not in ("message", "detail", *ignoring):
                assert_preserved(value, new[name], f"{where}.{name}", ignoring)
    elif isinstance(old, list):
        assert isinstance(new, list) and len(new) == len(old), where
        for place, pair in enumerate(zip(old, new, strict=True)):
            assert_preserved(*pair, f"{where}[{place}]", ignoring)
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old), f"{where}: {new!r} != {old!r}"


def _warnings(warnings):
    return {(each["code"], each["agent"]) for each in warnings}


def body(response):
    assert response.is_success, f"{response.url}: {response.text}"
    return response.json()


def run_python(*arguments, **variables):
    """Run a script, and return the JSON that it prints."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment(**variables), timeout=240)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
