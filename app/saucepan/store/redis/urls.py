"""Reads a Redis store's URL."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis.asyncio import Connection
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from saucepan.errors import Invalid
from saucepan.store.redis.discovery import Cluster, Sentinels
from saucepan.store.redis.topology import Connector, Topology


def connect(url: str, wait_replicas: int | None) -> Topology:
    """Read `redis[s][+sentinel|+cluster]://[user:password@]host:port,…[/name][/db][?options]`."""
    try:
        return _connect(url, wait_replicas)
    except (ValueError, TypeError) as error:
        # The URL may hold a password, and so may the text of a parser's error.
        cause = str(error) if isinstance(error, Invalid | TypeError) else "a host, port or option is malformed"
        raise Invalid(f"the store's URL is not usable: {cause}") from None


def _connect(url: str, wait_replicas: int | None) -> Topology:
    head, _, rest = url.partition("://")
    scheme, _, mode = head.partition("+")
    location, _, query = rest.partition("?")
    authority, _, path = location.partition("/")
    credentials, at, hosts = authority.rpartition("@")
    options = dict(parse_qsl(query))
    sentinel_login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    name, _, db = path.partition("/") if mode == "sentinel" else ("", "", path)
    if mode not in ("", "sentinel", "cluster") or (mode == "" and "," in hosts):
        raise Invalid("several hosts need redis+sentinel:// or redis+cluster://")
    if mode == "sentinel" and not name:
        raise Invalid("name the primary, as in redis+sentinel://host:26379/name")

    port = 26379 if mode == "sentinel" else 6379
    parts = [urlsplit(f"//{host}") for host in hosts.split(",")]
    seeds = [(part.hostname or "localhost", part.port or port) for part in parts]
    settings: dict[str, Any] = dict(parse_url(f"{scheme}://{credentials}{at}host/{db}?{urlencode(options)}"))
    kind = settings.pop("connection_class", Connection)
    # `Link` sets the deadlines. RESP2 keeps replies of one shape on every server.
    settings |= {"retry": Retry(NoBackoff(), 0), "socket_timeout": None, "socket_connect_timeout": None}
    settings |= {"protocol": 2, "socket_keepalive": True, "decode_responses": False}

    def connector(**changes: Any) -> Connector:
        return lambda address: kind(**settings | changes | {"host": address[0], "port": address[1]})

    connector()(seeds[0])  # An unknown option fails now, and not at the first request.
    if mode == "sentinel":
        return Sentinels(connector(), seeds, wait_replicas, connector(db=0, **sentinel_login), name)
    if mode == "cluster":
        return Cluster(connector(), seeds, wait_replicas)
    return Topology(connector(), seeds, wait_replicas)
