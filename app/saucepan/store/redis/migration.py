"""Redis's part in `store.migrations`.

Release 0.1.0 kept no set of tenants, and had these sorted sets in each shard in place of the index:

    saucepan:{TENANT:SHARD}:i:STATE:[PROFILE]
    saucepan:{TENANT:SHARD}:expiry
"""

import asyncio
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.store import codec
from saucepan.store.codec import Stored
from saucepan.store.redis import keys
from saucepan.store.redis.profiles import Profiles
from saucepan.store.redis.sessions import Sessions


class Migration(Sessions, Profiles):
    async def migrated_format(self) -> int:
        return int(await self._command("GET", keys.FORMAT) or 0)

    async def begin_migration(self) -> None:
        async for found in self._scan():
            for tenant in {key["tenant"] for key in found}:
                await self._register(tenant)
            old_indexes = [key[0] for key in found if key["name"].partition(":")[0] in ("i", "expiry")]
            await asyncio.gather(*(self._command("DEL", key) for key in old_indexes))
        for tenant in await self.tenants():
            await self._register(tenant)
            await self._rewrite_profiles(tenant)

    async def rewrite(self, tenant: str, sessions: Sequence[Stored]) -> list[str]:
        written = await asyncio.gather(
            *(self._write(tenant, each.session, codec.pack_session(each.session), each, ()) for each in sessions)
        )
        return [each.session.id for each, done in zip(sessions, written, strict=True) if not done]

    async def end_migration(self) -> None:
        await self._command("SET", keys.FORMAT, codec.FORMAT)

    async def _rewrite_profiles(self, tenant: str) -> None:
        """Store every profile in the current format, so that an older release can begin no session under it."""
        for latest in await self.profiles(tenant):
            for version in range(1, (latest.version or 0) + 1):
                if profile := await self.profile(tenant, latest.name or "", version):
                    record = codec.pack_profile(replace(profile, name=UNSET, version=UNSET))
                    versions = keys.key(tenant, "profiles", "versions")
                    await self._command("HSET", versions, f"{latest.name}/{version}", record, write=True)
