"""Moves sessions from the indexes of release 0.1.0 to the current one.

That release kept these sorted sets in each shard:

    saucepan:{TENANT:SHARD}:i:STATE:[PROFILE]   positions: of all profiles, and of one
    saucepan:{TENANT:SHARD}:expiry              "STATE PROFILE POSITION" by time of expiry

Every list first looks for an `expiry` set, since a process of that release may still be writing during an upgrade.
"""

import asyncio

from saucepan.core.records import Session
from saucepan.errors import Unavailable
from saucepan.store.base import position
from saucepan.store.listing import id_at
from saucepan.store.redis import keys
from saucepan.store.redis.client import Script, now_milliseconds
from saucepan.store.redis.sessions import Sessions, index_entry
from saucepan.store.redis.topology import Topology

# How long a list waits for the migration before it gets a 503. The migration continues either way.
WAIT_SECONDS = 25.0
BATCH = 100

_MIGRATE = Script("index", "migrate")


class Migration(Sessions):
    def __init__(self, topology: Topology) -> None:
        super().__init__(topology)
        self._migrations: dict[str, asyncio.Task[Unavailable | None]] = {}

    async def close(self) -> None:
        for task in self._migrations.values():
            task.cancel()
        await super().close()

    async def _wait_for_migration(self, tenant: str) -> None:
        if not await self._unmigrated_shards(tenant):
            return
        if (task := self._migrations.get(tenant)) is None or task.done():
            task = self._migrations[tenant] = asyncio.create_task(self._try_to_migrate(tenant))
        await asyncio.wait([task], timeout=WAIT_SECONDS)
        if not task.done():
            raise Unavailable("the lists are being rebuilt after an upgrade, and rounds are not affected; try again")
        if error := task.result():
            raise error

    async def _try_to_migrate(self, tenant: str) -> Unavailable | None:
        """Return the failure, since there may be nobody left waiting to catch it."""
        try:
            await self._migrate(tenant)
        except Unavailable as error:
            return error
        return None

    async def _migrate(self, tenant: str) -> None:
        for shard in await self._unmigrated_shards(tenant):
            while entries := await self._command("ZRANGE", keys.key(tenant, shard, "expiry"), 0, BATCH - 1):
                await asyncio.gather(*(self._migrate_entry(tenant, shard, entry.decode()) for entry in entries))

    async def _unmigrated_shards(self, tenant: str) -> list[int]:
        old_keys = [keys.key(tenant, shard, "expiry") for shard in range(keys.SHARDS)]
        found = await asyncio.gather(*(self._command("EXISTS", key) for key in old_keys))
        return [shard for shard, exists in enumerate(found) if exists]

    async def _migrate_entry(self, tenant: str, shard: int, old_entry: str) -> None:
        state, profile, old_position = old_entry.split()
        id = id_at(old_position)
        stored = await self.load(tenant, id)
        old_keys = [keys.key(tenant, shard, name) for name in ("expiry", f"i:{state}:", f"i:{state}:{profile}")]
        revision, entry = (stored.revision, index_entry(stored.session)) if stored else (b"", "")
        arguments = (revision, entry, now_milliseconds(), old_entry, old_position)
        await self._run(_MIGRATE, [*keys.index_and_session(tenant, id), *old_keys], *arguments)

    async def _awaits_migration(self, tenant: str, session: Session) -> bool:
        """Return whether release 0.1.0 indexed the session as it now is."""
        state = f"{session.decided_action[0]}{session.outcome is not None:d}{session.audited:d}"
        key = keys.key(tenant, keys.shard_of(session.id), "expiry")
        return await self._command("ZSCORE", key, f"{state} {session.settings.profile} {position(session)}") is not None
