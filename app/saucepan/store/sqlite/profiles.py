"""Profiles and state records."""

import sqlite3

from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.store import codec
from saucepan.store.base import StateWrite, too_many_profiles
from saucepan.store.sqlite.database import Database
from saucepan.store.sqlite.feed import record_write


class Profiles(Database):
    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        select = """SELECT record, name, version FROM profiles WHERE tenant = ? AND name = ?
            AND version = coalesce(?, version) ORDER BY version DESC LIMIT 1"""
        row = await self._reader.run(lambda db: db.execute(select, (tenant, name, version)).fetchone())
        return codec.unpack_profile(*row) if row else None

    async def profiles(self, tenant: str) -> list[Profile]:
        select = "SELECT record, name, max(version) FROM profiles WHERE tenant = ? GROUP BY name ORDER BY name"
        rows = await self._reader.run(lambda db: db.execute(select, (tenant,)).fetchall())
        return [codec.unpack_profile(*row) for row in rows]

    async def get_state(self, tenant: str, name: str) -> bytes | None:
        return await self._reader.run(lambda db: _state(db, tenant, name))

    async def put_state(self, tenant: str, name: str, new: StateWrite[bytes], previous: bytes | None) -> bool:
        def write(db: sqlite3.Connection) -> bool:
            if _state(db, tenant, name) != previous:
                return False
            if profile := new.profile:
                if profile.version != _next_version(db, tenant, profile.name):
                    return False
                row = (tenant, profile.name, profile.version, codec.pack_profile(profile.profile))
                db.execute("INSERT INTO profiles VALUES (?, ?, ?, ?)", row)
            db.execute("INSERT OR REPLACE INTO states VALUES (?, ?, ?)", (tenant, name, new.value))
            record_write(db, tenant, None, new.events)
            return True

        return await self._writer.run(write)


def _next_version(db: sqlite3.Connection, tenant: str, name: str) -> int:
    select = "SELECT name, max(version) FROM profiles WHERE tenant = ? GROUP BY name"
    latest: dict[str, int] = dict(db.execute(select, (tenant,)).fetchall())
    if name not in latest and len(latest) >= MAX_PROFILES:
        raise too_many_profiles()
    return latest.get(name, 0) + 1


def _state(db: sqlite3.Connection, tenant: str, name: str) -> bytes | None:
    row = db.execute("SELECT value FROM states WHERE tenant = ? AND name = ?", (tenant, name)).fetchone()
    return row[0] if row else None
