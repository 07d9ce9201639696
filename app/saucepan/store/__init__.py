"""Where sessions and profiles are kept. A URL picks the store."""

from saucepan.errors import Invalid
from saucepan.store.base import Page, Query, Store
from saucepan.store.codec import Stored

__all__ = ["Page", "Query", "Store", "Stored", "open_store"]


def open_store(url: str, *, wait_replicas: int | None = None, must_exist: bool = False) -> Store:
    """Return the store at `url`. It connects when it is first used. `must_exist` refuses a new SQLite file."""
    scheme = url.partition("://")[0]
    if scheme == "sqlite":
        from saucepan.store.sqlite import SqliteStore

        if wait_replicas:
            raise Invalid("wait_replicas needs a Redis store; SQLite has no replicas")
        return SqliteStore(url, must_exist)
    if scheme.partition("+")[0] in ("redis", "rediss"):
        from saucepan.store.redis import RedisStore
        from saucepan.store.redis.urls import connect

        return RedisStore(connect(url, wait_replicas))
    raise Invalid(
        "the store's URL must begin with sqlite:///, redis://, rediss://, redis+sentinel:// or redis+cluster://"
    )
