"""Each mistake in setting Redis up gives the operator its cause and its remedy."""

from urllib.parse import urlsplit

import pytest

from saucepan import Unavailable
from tests.harness import redis_servers
from tests.harness.processes import wait_for
from tests.harness.redis_servers import Redis, documented_acl, url, with_acl
from tests.harness.sessions import event, put_profile, session
from tests.harness.shared import program

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def urls(folder):
    """The URLs of a cluster node, a sentinel and its primary, whose certificate has only a DNS name."""
    program("redis-server")
    program("openssl")
    tls = redis_servers.certificate(folder, "DNS:localhost")
    with (
        Redis(folder, tls=tls) as primary,
        Redis(folder, f"sentinel monitor main 127.0.0.1 {primary.port} 1", tls=tls, sentinel=True) as sentinel,
        Redis(folder, "cluster-enabled yes", "cluster-announce-ip 127.0.0.1", tls=tls) as node,
    ):
        node.client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
        found = {"one": primary.url, "sentinel": url("+sentinel", [sentinel], "/main")}
        found["cluster"] = url("+cluster", [node])
        yield {kind: each.replace("127.0.0.1", "localhost") for kind, each in found.items()}


async def cause(store):
    with pytest.raises(Unavailable) as refusal:
        await store.ping()
    text = str(refusal.value.__cause__)
    assert "127.0.0.1" not in refusal.value.detail and "localhost" not in refusal.value.detail
    assert redis_servers.PASSWORD not in text and "mistaken" not in text
    return text


@pytest.mark.parametrize("kind", ["sentinel", "cluster"])
async def test_a_certificate_without_the_announced_address(urls, connect, kind):
    text = await cause(connect(urls[kind]))
    assert "IP address mismatch" in text and "ssl_check_hostname=false" in text


async def test_each_remedy_for_such_a_certificate_works(urls, folder, connect, tenant):
    tls, port = folder / "tls.crt", urlsplit(urls["one"]).port
    by_name = ["sentinel resolve-hostnames yes", "sentinel announce-hostnames yes"]
    endpoint = ["cluster-announce-hostname localhost", "cluster-preferred-endpoint-type hostname"]
    with (
        Redis(folder, *by_name, f"sentinel monitor main localhost {port} 1", tls=tls, sentinel=True) as sentinel,
        Redis(folder, "cluster-enabled yes", *endpoint, tls=tls) as node,
    ):
        node.client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
        wait_for(lambda: b"cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO"), "the cluster")
        named = [
            each.replace("127.0.0.1", "localhost")
            for each in (url("+sentinel", [sentinel], "/main"), url("+cluster", [node]))
        ]
        for number, each in enumerate([*named, urls["sentinel"] + "&ssl_check_hostname=false"]):
            assert await connect(each).save(tenant, session(f"q-{number}"), None)


@pytest.mark.parametrize(
    ("kind", "right", "wrong", "remedy"),
    [
        ("sentinel", "&sentinel_password=p%40ss%2Fword", "", "?sentinel_password="),
        ("sentinel", "sentinel_password=", "sentinel_password=mistaken", "?sentinel_password="),
        ("sentinel", "/main", "/other", "do not monitor a primary with the name"),
        ("one", ":p%40ss%2Fword@", "", "Check the user and password"),
        ("one", ":p%40ss", ":mistaken", "Check the user and password"),
        ("cluster", ":p%40ss", ":mistaken", "Check the user and password"),
        ("one", "rediss:", "rediss+cluster:", "not a cluster node"),
        ("one", "tls.crt", "absent.crt", "Check the files"),
    ],
)
async def test_a_mistake_in_the_url(urls, connect, kind, right, wrong, remedy):
    assert remedy in await cause(connect(urls[kind].replace(right, wrong)))


async def test_an_unknown_authority_and_a_missing_rediss(urls, connect):
    bare = urls["one"].partition("?")[0]
    assert "?ssl_ca_certs=FILE" in await cause(connect(bare))
    assert "rediss" in await cause(connect(bare.replace("rediss", "redis")))


async def test_a_server_that_is_not_running_or_is_not_a_sentinel(tmp_path, connect, redis):
    assert "not a sentinel" in await cause(connect(url("+sentinel", [redis], "/main")))
    with Redis(tmp_path) as stopped:
        pass
    assert "Check that Redis is running" in await cause(connect(stopped.url))


@pytest.mark.parametrize("denied", ["-evalsha", "-set", "-zadd", "-xadd", "resetkeys"])
async def test_a_user_who_could_not_write_is_not_ready(redis, connect, denied):
    assert "docs/redis.md" in await cause(connect(with_acl([*documented_acl(), denied], redis)))


async def test_a_user_without_the_optional_rules_is_served_and_warned(redis, connect, tenant):
    optional = ["-info", "-scan", "-wait", "-persist", "-asking", "-cluster", "resetchannels"]
    store = connect(with_acl([*documented_acl(), *optional], redis))
    await store.ping()
    assert await store.save(tenant, session("q"), None, [event("q")]) and await put_profile(store, tenant, "p")
    policy, channel = await store.concerns()
    assert "noeviction" in policy and "&saucepan:*" in channel


async def test_a_sentinel_user_needs_only_two_commands(tmp_path, redis, connect):
    user = "user finder on >secret +sentinel|master +sentinel|get-master-addr-by-name"
    with Redis(tmp_path, f"sentinel monitor main 127.0.0.1 {redis.port} 1", user, sentinel=True) as sentinel:
        store = connect(url("+sentinel", [sentinel], "/main?sentinel_username=finder&sentinel_password=secret"))
        assert await store.concerns() == []
