"""Checks and corrects the indexes. A correction is made only if its session is unchanged."""

import asyncio

from saucepan.store.base import IndexReport
from saucepan.store.listing import id_at
from saucepan.store.redis import keys
from saucepan.store.redis.client import Script, now_milliseconds
from saucepan.store.redis.sessions import Sessions, deadline_member, index_entry

BATCH = 500

_CHECK_SESSION = Script("index", "check_session")
_CHECK_MEMBER = Script("index", "check_member")


class Repair(Sessions):
    async def check_indexes(self, *, repair: bool) -> IndexReport:
        report = IndexReport()
        async for tenant, ids in self.all_session_ids():
            report.sessions += len(ids)
            report.missing += sum(await asyncio.gather(*(self._is_missing(tenant, id, repair) for id in ids)))
        indexes = {(key["tenant"], key[0]) async for found in self._scan() for key in found if key["name"] == "index"}
        for tenant, index in indexes:
            report.stale += await self._stale_in_index(tenant, index, repair)
        return report

    async def _is_missing(self, tenant: str, id: str, repair: bool) -> bool:
        """Return whether the session lacks a member of the index, or its deadline."""
        if (stored := await self.load(tenant, id)) is None:
            return False
        session, missing = stored.session, False
        if repair:
            await self._register(tenant)
        deadline = deadline_member(session)
        if deadline and await self._command("ZSCORE", keys.open_rounds(tenant), deadline) is None:
            # The round may have closed since the session was loaded.
            missing = await self.load(tenant, id) == stored
            if missing and repair:
                await self._command("ZADD", keys.open_rounds(tenant), 0, deadline, write=True)
        arguments = (stored.revision, index_entry(session), now_milliseconds(), int(repair))
        return bool(await self._run(_CHECK_SESSION, keys.index_and_session(tenant, id), *arguments)) or missing

    async def _stale_in_index(self, tenant: str, index: str, repair: bool) -> int:
        stale, low = 0, b"-"
        while members := await self._command("ZRANGEBYLEX", index, low, "+", "LIMIT", 0, BATCH):
            stale += sum(await asyncio.gather(*(self._is_stale(tenant, each.decode(), repair) for each in members)))
            low = b"(" + members[-1]
        return stale

    async def _is_stale(self, tenant: str, member: str, repair: bool) -> bool:
        """Return whether a member of the index does not belong to the session that it names."""
        kind, *words = member.split()
        id = {"n": words[0], "x": words[-1]}.get(kind) or id_at(words[-1])
        stored = await self.load(tenant, id)
        revision, entry = (stored.revision, index_entry(stored.session)) if stored else (b"", "")
        arguments = (revision, entry, now_milliseconds(), int(repair), id, member)
        return bool(await self._run(_CHECK_MEMBER, keys.index_and_session(tenant, id), *arguments))
