"""Moving the sessions of release 0.1.0 to the current index."""

import shutil

import pytest

from saucepan import Unavailable
from saucepan.store import Query
from saucepan.store.base import IndexReport
from saucepan.store.redis import migration
from tests.compatibility.release import FIXTURES, SESSIONS
from tests.harness.redis_servers import Redis, documented_acl, with_acl
from tests.harness.sessions import listed_ids, with_outcome
from tests.harness.shared import program

pytestmark = pytest.mark.anyio


@pytest.fixture
def released(tmp_path):
    program("redis-server")
    shutil.copy(FIXTURES / "redis.rdb", tmp_path / "dump.rdb")
    with Redis(tmp_path, f'dir "{tmp_path}"') as server:
        yield server


@pytest.fixture
def upgraded(released, connect):
    return connect(with_acl(documented_acl(), released))


def old_indexes(server):
    return server.client.keys("*}:i:*") + server.client.keys("*}:expiry")


@pytest.mark.parametrize("maxmemory", [0, 1])
async def test_the_first_list_has_every_session_even_on_a_full_redis(released, upgraded, maxmemory):
    assert await upgraded.check_indexes(repair=False) == IndexReport(len(SESSIONS), 0, 0)
    released.client.config_set("maxmemory", maxmemory)
    assert sorted(await listed_ids(upgraded, "default")) == sorted(SESSIONS)
    assert old_indexes(released) == []


async def test_sessions_that_change_before_the_first_list_are_listed_as_they_now_are(upgraded):
    changed, deleted = await upgraded.load_many("default", ["choice-open", "escalated"])
    assert await upgraded.save("default", with_outcome(changed.session), changed)
    assert await upgraded.delete("default", deleted)
    assert "choice-open" in await listed_ids(upgraded, "default", labelled=True)
    assert await upgraded.count("default", Query()) == len(SESSIONS) - 1
    assert await upgraded.check_indexes(repair=False) == IndexReport(len(SESSIONS) - 1, 0, 0)


async def test_a_repair_finds_sessions_that_the_release_dropped_from_its_indexes(released, upgraded):
    released.client.delete(*old_indexes(released))
    assert await upgraded.check_indexes(repair=True) == IndexReport(len(SESSIONS), len(SESSIONS), 0)
    assert sorted(await listed_ids(upgraded, "default")) == sorted(SESSIONS)


async def test_a_list_is_refused_rather_than_incomplete_while_the_migration_runs(upgraded, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migration, "WAIT_SECONDS", 0)
        with pytest.raises(Unavailable, match="being rebuilt"):
            await listed_ids(upgraded, "default")
    assert await upgraded.count("default", Query()) == len(SESSIONS)
