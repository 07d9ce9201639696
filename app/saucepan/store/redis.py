"""The Redis store.

A tenant's sessions are spread over SHARDS hash tags, and each tag has its own indexes. A session and its
indexes then change in one script on a cluster too, and no one key takes every write.

    saucepan:{tenant:shard}:s:ID                the session's record
    saucepan:{tenant:shard}:i:STATE:[PROFILE]   positions, in order: of all profiles, and of one
    saucepan:{tenant:shard}:expiry              "STATE PROFILE POSITION" by time of expiry, for shedding
    saucepan:{tenant:profiles}:latest           a hash from NAME to its latest version
    saucepan:{tenant:profiles}:versions         a hash from NAME/VERSION to its record
"""

import asyncio
import hashlib
import heapq
import itertools
import math
import time
import zlib
from importlib import resources
from typing import Any

from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.core.records import Session
from saucepan.errors import Unavailable
from saucepan.store import codec
from saucepan.store.base import Query, Stored, position, state, too_many_profiles
from saucepan.store.redis_link import Command
from saucepan.store.redis_topology import Topology

# Part of the stored format: changing it would hide every stored session.
SHARDS = 32


class _Script:
    def __init__(self, *names: str) -> None:
        folder = resources.files("saucepan.store") / "lua"
        self.source = "".join((folder / f"{name}.lua").read_text("utf-8") for name in names)
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


_SAVE = _Script("indexes", "save")
_DELETE = _Script("indexes", "delete")
_PAGE = _Script("indexes", "page")
_ADD_PROFILE = _Script("add_profile")
_PROFILES = _Script("profiles")


class RedisStore:
    def __init__(self, topology: Topology) -> None:
        self._redis = topology

    async def load(self, tenant: str, id: str) -> Stored | None:
        key = _keys(tenant, id)[1]
        record = await self._redis.call(key, ("GET", key))
        return None if record is None else codec.unpack_session(record)

    async def save(self, tenant: str, session: Session, previous: Stored | None) -> bool:
        return await self._write(tenant, session, codec.pack_session(session), previous)

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        # The first write's own WAIT may have failed, and a WAIT covers only what its connection wrote.
        return not self._redis.wait_replicas or await self._write(tenant, stored.session, stored.record, stored)

    async def _write(self, tenant: str, session: Session, record: bytes, previous: Stored | None) -> bool:
        revision, entry = previous.revision if previous else b"", _entry(previous.session) if previous else ""
        expires = math.ceil(session.expires_at.timestamp() * 1000)
        arguments = (revision, record, expires, _now(), _entry(session), entry)
        return bool(await self._run(_SAVE, _keys(tenant, session.id), *arguments, write=True))

    async def delete(self, tenant: str, stored: Stored) -> bool:
        keys = _keys(tenant, stored.session.id)
        return bool(await self._run(_DELETE, keys, stored.revision, _entry(stored.session), write=True))

    async def page(self, tenant: str, query: Query, before: str | None, limit: int) -> list[Session]:
        states, sessions = query.states(), list[Session]()
        indexes = [f"{each}:{query.profile or ''}" for each in states]
        while len(sessions) < limit:
            arguments: Command = (_now(), f"({before}" if before else "+", f"[{query.earliest()}", limit, *indexes)
            shards = [(f"{_prefix(tenant, shard)}expiry",) for shard in range(SHARDS)]
            found = await asyncio.gather(*(self._run(_PAGE, keys, *arguments) for keys in shards))
            newest = [each.decode() for each in heapq.nlargest(limit, itertools.chain(*map(bytes.split, found)))]
            loaded = await asyncio.gather(*(self.load(tenant, each.partition("-")[2]) for each in newest))
            # An entry can outlive its session until it is shed, and the id may be in use again by then.
            sessions += [
                stored.session
                for stored, place in zip(loaded, newest, strict=True)
                if stored and position(stored.session) == place and state(stored.session) in states
            ]
            if len(newest) < limit:
                break
            before = newest[-1]
        return sessions[:limit]

    async def add_profile(self, tenant: str, name: str, profile: Profile) -> int:
        arguments = (name, codec.pack_profile(profile), MAX_PROFILES)
        if not (version := await self._run(_ADD_PROFILE, _profile_keys(tenant), *arguments, write=True)):
            raise too_many_profiles()
        return int(version)

    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        found = await self._profiles(tenant, name, "" if version is None else version)
        return found[0] if found else None

    async def profiles(self, tenant: str) -> list[Profile]:
        return await self._profiles(tenant)

    async def _profiles(self, tenant: str, *which: str | int) -> list[Profile]:
        rows = sorted(await self._run(_PROFILES, _profile_keys(tenant), *which))
        return [codec.unpack_profile(record, name.decode(), int(version)) for name, version, record in rows]

    async def ping(self) -> None:
        await self._info("server")

    async def concerns(self) -> list[str]:
        return [
            f"Redis has maxmemory-policy {policy}, so it may drop sessions when it is full; set it to noeviction"
            for policy in {info.get("maxmemory_policy", "unknown") for info in await self._info("memory")}
            if policy != "noeviction"
        ]

    async def _info(self, section: str) -> list[dict[str, str]]:
        """INFO from every primary. Unlike CONFIG GET, managed services allow it."""
        primaries = {address for _, _, address in await self._redis.ranges()}
        replies = await asyncio.gather(*(self._redis.link(each).send(("INFO", section)) for each in primaries))
        if refusal := next((reply for reply in replies if isinstance(reply, Exception)), None):
            raise Unavailable(f"Redis refused INFO ({type(refusal).__name__})") from refusal
        return [dict(line.partition(":")[::2] for line in reply.decode().splitlines()) for reply in replies]

    async def close(self) -> None:
        await self._redis.close()

    async def _run(
        self, script: _Script, keys: tuple[str, ...], *arguments: str | bytes | int, write: bool = False
    ) -> Any:
        command = ("EVALSHA", script.sha, len(keys), *keys, *arguments)
        return await self._redis.call(keys[0], command, write=write, source=script.source)


def _prefix(tenant: str, shard: int | str) -> str:
    return f"saucepan:{{{tenant}:{shard}}}:"


def _keys(tenant: str, id: str) -> tuple[str, str]:
    prefix = _prefix(tenant, zlib.crc32(id.encode()) % SHARDS)
    return f"{prefix}expiry", f"{prefix}s:{id}"


def _profile_keys(tenant: str) -> tuple[str, str]:
    prefix = _prefix(tenant, "profiles")
    return f"{prefix}latest", f"{prefix}versions"


def _entry(session: Session) -> str:
    return f"{state(session)} {session.settings.profile} {position(session)}"


def _now() -> int:
    return int(time.time() * 1000)
