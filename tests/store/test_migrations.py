"""Migrating the stores that releases wrote, and keeping releases apart on one store."""

import asyncio
import contextlib
import gzip
import shutil
import sqlite3

import pytest

from saucepan import Unavailable
from saucepan.server.startup import Startup
from saucepan.store import codec, migrations
from saucepan.store.base import IndexReport
from saucepan.store.migrations import is_migrated, migrate
from saucepan.store.redis import keys
from tests.compatibility.release import RELEASES
from tests.harness.processes import saucepan
from tests.harness.redis_servers import Redis, documented_acl, with_acl
from tests.harness.sessions import listed_ids, session, with_outcome
from tests.harness.shared import program

pytestmark = pytest.mark.anyio


@pytest.fixture(params=RELEASES, ids=lambda release: release.version)
def release(request):
    return request.param


@pytest.fixture
def old_redis(release, tmp_path):
    program("redis-server")
    shutil.copy(release.fixtures / "redis.rdb", tmp_path / "dump.rdb")
    with Redis(tmp_path, f'dir "{tmp_path}"') as server:
        yield server


@pytest.fixture
def old_file(release, tmp_path):
    (path := tmp_path / "old.db").write_bytes(gzip.decompress((release.fixtures / "sqlite.db.gz").read_bytes()))
    return path


@pytest.fixture(params=["sqlite", "redis"])
def url(request, release):
    if request.param == "redis":
        return with_acl(documented_acl(), request.getfixturevalue("old_redis"))
    return f"sqlite:///{request.getfixturevalue('old_file')}"


@pytest.fixture
def visits(monkeypatch):
    """The tenant and id of each session that a migration finds outdated."""
    seen, outdated = [], migrations._outdated

    def remember(tenant, ids, records):
        found = outdated(tenant, ids, records)
        seen.extend((tenant, each.session.id) for each in found)
        return found

    monkeypatch.setattr(migrations, "_outdated", remember)
    return seen


async def assert_migrated(store, release, visits):
    assert await store.check_indexes(repair=False) == IndexReport(len(set(visits)), 0, 0)
    listed = {("default", id) for id in await listed_ids(store, "default")}
    assert {("default", line["id"]) for line in release.exported} <= listed <= set(visits)
    assert {record[0] for record in await store.records("default", list(release.sessions))} == {codec.FORMAT}
    assert "default" in await store.tenants()


async def test_workers_that_start_together_visit_each_session_once(release, url, connect, visits):
    workers = [connect(url) for _ in range(3)]
    await asyncio.gather(*map(migrate, workers))
    assert len(visits) == len(set(visits))
    await assert_migrated(workers[0], release, visits)


async def test_a_migration_that_dies_at_any_write_resumes(release, url, connect, visits, monkeypatch):
    store = connect(url)
    rewrite = store.rewrite

    async def write_some_and_die(tenant, sessions):
        await rewrite(tenant, sessions[: len(sessions) // 2 + 1])
        raise Unavailable("killed")

    monkeypatch.setattr(store, "rewrite", write_some_and_die)
    deaths = 0
    while not await is_migrated(store):
        try:
            await migrate(store)
        except Unavailable:
            deaths += 1
    assert deaths
    await assert_migrated(store, release, visits)


async def test_a_write_during_the_migration_is_kept(url, connect):
    store = connect(url)
    old = await store.load("default", "choice-open")
    await store.save("default", with_outcome(old.session), old)
    assert await store.rewrite("default", [old]) == ["choice-open"]
    assert (await store.load("default", "choice-open")).session.outcome


async def test_requests_are_refused_until_the_worker_with_the_lease_has_finished(url, connect):
    store = connect(url)
    startup = Startup(store)
    await store.lease("migration", "a worker that is killed", 0.5)
    running = asyncio.create_task(startup.run())
    await asyncio.sleep(0.05)
    with pytest.raises(Unavailable, match="being migrated"):
        startup.check()
    await running
    startup.check()


async def test_redis_keeps_no_old_index_and_is_not_scanned_again(old_redis, connect):
    old_redis.client.set(keys.session("default", "damaged"), b"\x01" + b"x" * 20)
    await migrate(connect(old_redis.url))
    assert old_redis.client.keys("*}:i:*") + old_redis.client.keys("*}:expiry") == []
    await migrate(connect(with_acl([*documented_acl(), "-scan"], old_redis)))


async def test_every_profile_that_an_older_release_would_read_has_a_format_that_it_refuses(old_redis, connect):
    await migrate(store := connect(old_redis.url))
    await store.save("new", session("q"), None)
    for tenant in ("default", "new"):
        latest, versions = (
            old_redis.client.hgetall(keys.key(tenant, "profiles", name)) for name in ("latest", "versions")
        )
        assert int(latest[b"default"]) and b"default/" + latest[b"default"] in versions
        assert {record[0] for record in versions.values()} == {codec.FORMAT}
    assert await store.profiles("new") == [] and await store.profile("new", "default", None) is None


async def test_sqlite_refuses_the_writes_of_an_older_release_that_is_still_running(old_file, connect):
    with contextlib.closing(sqlite3.connect(old_file)) as running:
        columns = "tenant, id, position, profile, state, expires_at, record"
        row = running.execute(f"SELECT {columns} FROM sessions").fetchall()[0]
        await migrate(connect(f"sqlite:///{old_file}"))
        with pytest.raises(sqlite3.Error, match="upgrade this process"):
            running.execute(f"INSERT OR REPLACE INTO sessions ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def test_the_service_does_not_start_on_a_redis_of_a_later_release(redis):
    redis.client.set(keys.FORMAT, codec.FORMAT + 1)
    refused = saucepan("serve", "--store", redis.url, "--port", 0)
    assert refused.returncode and "a newer Saucepan wrote" in refused.stderr
