"""The names of the keys.

A tenant's sessions are spread over SHARDS hash tags, and each shard has its own index and its own part of the feed.
So one script can change a session, its index and the feed together, on a cluster too, and no key takes every write.

    saucepan:{TENANT:SHARD}:s:ID           a session's record
    saucepan:{TENANT:SHARD}:index          a sorted set with every index of the shard; see lua/index.lua
    saucepan:{TENANT:SHARD}:feed           a stream of events, with a consumer group for each webhook receiver
    saucepan:{TENANT:SHARD}:audits         a sorted set with the record of each audited session; see lua/audits.lua
    saucepan:{TENANT:SHARD}:c:DAY:PROFILE  a hash from a row of the report's counters to its numbers
    saucepan:{TENANT:profiles}:latest      a hash from a profile's name to its latest version
    saucepan:{TENANT:profiles}:versions    a hash from NAME/VERSION to its record
    saucepan:{TENANT:profiles}:states      a hash of state records
    saucepan:{TENANT:profiles}:feed        a stream of the events that are written with state records
    saucepan:{TENANT:rounds}:open          a sorted set of open rounds, by deadline
    saucepan:{tenants}                     the set of tenants
    saucepan:{format}                      the format of the last migration that was finished
    saucepan:{counting}                    when the counters began, in Unix seconds
    saucepan:lease:NAME                    a lease's holder
"""

import re
import zlib
from datetime import date

# Part of the stored format: changing it would hide every stored session.
SHARDS = 32
TENANTS = "saucepan:{tenants}"
FORMAT = "saucepan:{format}"
COUNTING = "saucepan:{counting}"
# Matches each key that belongs to a tenant.
PATTERN = re.compile(r"saucepan:\{(?P<tenant>[^}]+):\w+\}:(?P<name>s:(?P<id>.+)|.+)")


def key(tenant: str, shard: int | str, name: str) -> str:
    return f"saucepan:{{{tenant}:{shard}}}:{name}"


def shard_of(id: str) -> int:
    return zlib.crc32(id.encode()) % SHARDS


def session(tenant: str, id: str) -> str:
    return key(tenant, shard_of(id), f"s:{id}")


def index_and_session(tenant: str, id: str) -> tuple[str, str]:
    return key(tenant, shard_of(id), "index"), session(tenant, id)


def feeds(tenant: str) -> list[str]:
    """Return the streams that make up a tenant's feed. Cursors depend on their order."""
    return [*(key(tenant, shard, "feed") for shard in range(SHARDS)), key(tenant, "profiles", "feed")]


def counters(tenant: str, shard: int, profile: str, day: date) -> str:
    return key(tenant, shard, f"c:{day}:{profile}")


def open_rounds(tenant: str) -> str:
    return key(tenant, "rounds", "open")
