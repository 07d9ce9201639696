"""The Redis store, on one server, under Sentinel, or on a cluster. `keys` describes what it stores."""

from saucepan.store.redis.audits import Audits
from saucepan.store.redis.counters import Counters
from saucepan.store.redis.deliveries import Deliveries
from saucepan.store.redis.feed import Feed
from saucepan.store.redis.health import Health
from saucepan.store.redis.lists import Lists
from saucepan.store.redis.migration import Migration
from saucepan.store.redis.repair import Repair


class RedisStore(Migration, Audits, Counters, Lists, Repair, Feed, Deliveries, Health):
    """Implements `Store`, whose docstrings describe the methods."""
