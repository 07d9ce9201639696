"""The SQLite store: one file, shared by any number of workers on one machine."""

from saucepan.store.sqlite.audits import Audits
from saucepan.store.sqlite.counters import Counters
from saucepan.store.sqlite.deliveries import Deliveries
from saucepan.store.sqlite.feed import Feed
from saucepan.store.sqlite.migration import Migration
from saucepan.store.sqlite.profiles import Profiles


class SqliteStore(Migration, Audits, Counters, Profiles, Feed, Deliveries):
    """Implements `Store`, whose docstrings describe the methods."""
