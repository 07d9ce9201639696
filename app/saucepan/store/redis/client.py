"""What the classes that make up `RedisStore` share: running scripts, and knowing the tenants."""

import hashlib
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from importlib import resources
from typing import Any

from saucepan.store import codec
from saucepan.store.base import Notice, Store
from saucepan.store.redis import keys
from saucepan.store.redis.notices import Publisher, subscribe
from saucepan.store.redis.topology import Topology


class Script:
    """The files of the `lua` folder with these names, joined.

    A script must name every key that it uses, and must not use a key again once it may have emptied it. While a slot
    migrates, Redis refuses a script whose named keys are not all on one node before it starts. But it aborts a script
    at any other missing key, and keeps the writes that were made until then.
    """

    def __init__(self, *names: str) -> None:
        folder = resources.files("saucepan.store.redis") / "lua"
        self.source = "".join((folder / f"{name}.lua").read_text("utf-8") for name in names)
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


SCANNED_AT_ONCE = 200

_LEASE = Script("lease")
_REFUSE_OLD_RELEASES = Script("refuse_old_releases")


class Client(Store):
    def __init__(self, topology: Topology) -> None:
        self._redis = topology
        self._publisher = Publisher(topology)
        self._registered: set[str] = set()
        self._opened_at = time.monotonic()

    def changes(self) -> AsyncGenerator[Notice | None, None]:
        return subscribe(self._redis)

    async def tenants(self) -> list[str]:
        stored = {name.decode() for name in await self._command("SMEMBERS", keys.TENANTS)}
        if lost := self._registered - stored:
            # A failover or a restart has lost what this worker added.
            await self._add_tenants(*lost)
        return sorted(stored | lost)

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        return bool(await self._run(_LEASE, [f"saucepan:lease:{name}"], holder, int(seconds * 1000)))

    async def close(self) -> None:
        await self._publisher.close()
        await self._redis.close()

    async def _register(self, tenant: str) -> None:
        """Add a tenant to the set of tenants. This comes before its first write, so that none is overlooked."""
        if tenant not in self._registered:
            profiles = [keys.key(tenant, "profiles", name) for name in ("latest", "versions")]
            await self._run(_REFUSE_OLD_RELEASES, profiles, bytes([codec.FORMAT]))
            await self._add_tenants(tenant)
            self._registered.add(tenant)

    async def _add_tenants(self, *tenants: str) -> None:
        await self._command("SET", keys.COUNTING, int(time.time()), "NX")
        await self._command("SADD", keys.TENANTS, *tenants, write=True)

    async def _scan(self) -> AsyncIterator[list[re.Match[str]]]:
        """Yield every tenant's keys in batches, as matches of `keys.PATTERN`."""
        for address in await self._redis.primaries():
            cursor = None
            while cursor != b"0":
                scan = ("SCAN", cursor or 0, "MATCH", "saucepan:*", "COUNT", SCANNED_AT_ONCE)
                cursor, names = await self._redis.call_server(address, *scan)
                yield [key for name in names if (key := keys.PATTERN.fullmatch(name.decode(errors="replace")))]

    async def _command(self, name: str, key: str, *arguments: str | bytes | int, write: bool = False) -> Any:
        return await self._redis.call(key, (name, key, *arguments), write=write)

    async def _run(
        self, script: Script, keys: Sequence[str], *arguments: str | bytes | int, write: bool = False
    ) -> Any:
        command = ("EVALSHA", script.sha, len(keys), *keys, *arguments)
        return await self._redis.call(keys[0], command, write=write, source=script.source)


def now_milliseconds() -> int:
    return int(time.time() * 1000)
