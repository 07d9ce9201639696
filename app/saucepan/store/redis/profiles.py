"""Profiles and state records. They share a hash tag, so that one script can write both."""

from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.store import codec
from saucepan.store.base import StateWrite, too_many_profiles
from saucepan.store.event_codec import pack_entry
from saucepan.store.redis import keys
from saucepan.store.redis.client import Client, Script
from saucepan.store.redis.link import Command

_PUT_STATE = Script("put_state")
_TOO_MANY = -1


class Profiles(Client):
    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        # A version never changes, so these two reads need not be atomic. Each has one key, and so works while the slot
        # migrates.
        latest, versions = _keys(tenant, "latest", "versions")
        if version is None:
            version = int(await self._command("HGET", latest, name) or 0)
        record = await self._command("HGET", versions, f"{name}/{version}") if version > 0 else None
        return codec.unpack_profile(record, name, version) if record else None

    async def profiles(self, tenant: str) -> list[Profile]:
        latest, versions = _keys(tenant, "latest", "versions")
        flat = await self._command("HGETALL", latest)
        pairs = zip(map(bytes.decode, flat[::2]), map(int, flat[1::2]), strict=True)
        if not (wanted := sorted((name, version) for name, version in pairs if version > 0)):
            return []
        records = await self._command("HMGET", versions, *(f"{name}/{version}" for name, version in wanted))
        return [codec.unpack_profile(record, *which) for record, which in zip(records, wanted, strict=True) if record]

    async def get_state(self, tenant: str, name: str) -> bytes | None:
        value: bytes | None = await self._command("HGET", *_keys(tenant, "states"), name)
        return value

    async def put_state(self, tenant: str, name: str, new: StateWrite[bytes], previous: bytes | None) -> bool:
        await self._register(tenant)
        profile = new.profile
        added = (profile.name, codec.pack_profile(profile.profile), profile.version) if profile else ("", b"", 0)
        arguments: Command = (MAX_PROFILES, *added, name, new.value, previous or b"", *map(pack_entry, new.events))
        try:
            written = _keys(tenant, "latest", "versions", "states", "feed")
            result = await self._run(_PUT_STATE, written, *arguments, write=True)
        finally:
            if new.events:
                self._publisher.add(tenant, None, True)
        if result == _TOO_MANY:
            raise too_many_profiles()
        return bool(result)


def _keys(tenant: str, *names: str) -> list[str]:
    return [keys.key(tenant, "profiles", name) for name in names]
