"""One suite, on every store."""

import asyncio
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from saucepan import Invalid, Profile, Unavailable
from saucepan.core.records import Matches
from saucepan.core.session import add_round, new_session
from saucepan.core.settings import ReadingOptions, Retention, Settings
from saucepan.reading.documents import UnparsedOutcome
from saucepan.reading.objects import agent_inputs
from saucepan.reading.rounds import read_round
from saucepan.steps import apply_outcome
from saucepan.store import Query, codec, open_store
from saucepan.store.base import position
from tests.harness import redis_servers
from tests.harness.service import new_id, votes
from tests.harness.shared import program

pytestmark = pytest.mark.anyio

BRIEF = Retention(days=0.5 / 86400)


@pytest.fixture(scope="module", params=["sqlite", "redis", "redis with TLS", "sentinel with TLS", "cluster with TLS"])
def location(request, folder):
    if request.param == "sqlite":
        yield f"sqlite:///{folder}/store.db", 0
        return
    program("redis-server")
    tls = redis_servers.certificate(folder) if "TLS" in request.param and program("openssl") else None
    if request.param.startswith("redis"):
        with redis_servers.Redis(folder, tls=tls) as server:
            yield server.url, 0
    elif request.param.startswith("sentinel"):
        with redis_servers.sentinel(folder, tls) as (url, *_):
            yield url, 1
    else:
        with redis_servers.cluster(folder, tls) as (url, _):
            yield url, 0


@pytest.fixture
async def store(location):
    opened = open_store(location[0], wait_replicas=location[1])
    yield opened
    await opened.close()


@pytest.fixture
def tenant():
    return new_id()


def played(session, answers):
    return add_round(
        session,
        read_round(agent_inputs(votes(*answers)), ReadingOptions("auto")),
        Matches(),
        final=False,
        now=datetime.now(UTC),
    ).session


def session(id, answers="AAB", **settings):
    return played(new_session(id, Settings(**settings), None, datetime.now(UTC)), answers)


def labelled(session):
    return apply_outcome(session, UnparsedOutcome("A", True, True), now=datetime.now(UTC)).session


async def ids(store, tenant, before=None, limit=100, **query):
    return [each.id for each in await store.page(tenant, Query(**query), before, limit)]


async def test_a_session_comes_back_whole_and_only_to_its_tenant(store, tenant):
    saved = session("q", metadata={"big": 2**80, "text": "\x00{é}", "nested": [{"a": None}]})
    assert await store.save(tenant, saved, None)
    assert (await store.load(tenant, "q")).session == saved
    assert await store.load(new_id(), "q") is None and await ids(store, new_id()) == []


async def test_of_concurrent_writes_from_one_state_one_wins(store, tenant):
    first = session("q")
    assert sum(await asyncio.gather(*(store.save(tenant, first, None) for _ in range(20)))) == 1
    stored = await store.load(tenant, "q")
    assert await store.confirm(tenant, stored)
    assert sum(await asyncio.gather(*(store.save(tenant, played(first, "AAA"), stored) for _ in range(20)))) == 1
    assert not await store.delete(tenant, stored)


async def test_a_write_from_before_a_delete_does_not_land_on_a_new_session(store, tenant):
    await store.save(tenant, session("q"), None)
    old = await store.load(tenant, "q")
    assert await store.delete(tenant, old)
    assert await ids(store, tenant) == []
    await store.save(tenant, old.session, None)
    assert not await store.save(tenant, played(old.session, "AAA"), old)


async def test_filters_follow_a_session_as_it_changes(store, tenant):
    made = [session("open"), session("stop", "AAA", profile="p:1"), session("up", "ABC", max_rounds=1)]
    made += [session("audit", "AAA", audit_rate=1), labelled(session("done", "ABC", max_rounds=1))]
    for each in made:
        await store.save(tenant, each, None)
    assert await ids(store, tenant) == ["done", "audit", "up", "stop", "open"]
    assert await ids(store, tenant, action="stop") == ["audit", "stop"]
    assert await ids(store, tenant, action="stop", profile="p:1") == ["stop"]
    assert await ids(store, tenant, action="escalate", labelled=False) == ["up"]
    assert await ids(store, tenant, audited=True) == ["audit"]
    assert await ids(store, tenant, since=made[3].created_at) == ["done", "audit"]
    assert await ids(store, tenant, review=True) == ["audit", "up"]
    await store.save(tenant, labelled(made[2]), await store.load(tenant, "up"))
    assert await ids(store, tenant, review=True) == ["audit"]
    assert await ids(store, tenant, labelled=True) == ["done", "up"]


async def test_pages_cover_every_session_once_even_at_one_instant(store, tenant):
    now = datetime.now(UTC)
    made = [msgspec.structs.replace(session(f"q-{n}", "AAA" if n % 3 else "ABC"), created_at=now) for n in range(150)]
    await asyncio.gather(*(store.save(tenant, each, None) for each in made))
    seen, before = [], None
    while page := await store.page(tenant, Query(), before, 4):
        seen, before = seen + [each.id for each in page], position(page[-1])
    assert seen == sorted((each.id for each in made), reverse=True)


async def test_a_session_expires_and_its_id_is_free_again(store, tenant):
    await store.save(tenant, session("kept"), None)
    await store.save(tenant, labelled(session("labelled", retention=BRIEF)), None)
    await store.save(tenant, brief := session("brief", retention=BRIEF), None)
    await asyncio.sleep((brief.expires_at - datetime.now(UTC) + timedelta(milliseconds=20)).total_seconds())
    assert await store.load(tenant, "brief") is None
    assert await ids(store, tenant, limit=2) == ["labelled", "kept"]
    assert await store.save(tenant, session("brief"), None)
    assert await ids(store, tenant) == ["brief", "labelled", "kept"]


async def test_profiles_keep_every_version_up_to_a_hundred_names(store, tenant):
    added = await asyncio.gather(*(store.add_profile(tenant, "p", Profile(max_rounds=5)) for _ in range(5)))
    assert sorted(added) == [1, 2, 3, 4, 5]
    assert await store.add_profile(tenant, "p", Profile(min_support=None)) == 6
    assert await store.profile(tenant, "p", None) == Profile(min_support=None, name="p", version=6)
    assert (await store.profile(tenant, "p", 2)).max_rounds == 5
    assert await store.profile(tenant, "p", 7) is await store.profile(new_id(), "p", None) is None
    for number in range(99):
        await store.add_profile(tenant, f"n{number:02}", Profile())
    with pytest.raises(Invalid, match="100 profiles"):
        await store.add_profile(tenant, "one-more", Profile())
    assert [(each.name, each.version) for each in await store.profiles(tenant)][-2:] == [("n98", 1), ("p", 6)]


async def test_a_sound_store_has_no_concerns(store):
    await store.ping()
    assert await store.concerns() == []


def test_a_newer_format_is_refused_and_never_misread():
    with pytest.raises(Unavailable, match="newer Saucepan"):
        codec.unpack_session(b"\x02" + codec.pack_session(session("q"))[1:])


@pytest.mark.parametrize(
    "url",
    [
        "postgres://x",
        "sqlite://",
        "redis://a:1,b:2",
        "redis+sentinel://a:1",
        "redis://:secret@a:port",
        "redis://a?nope=1",
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(url):
    with pytest.raises(Invalid) as refusal:
        open_store(url)
    assert "secret" not in str(refusal.value)
