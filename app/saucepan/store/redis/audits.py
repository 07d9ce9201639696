"""The records of audited sessions. Each lies in its session's shard, so that one script writes both."""

import asyncio
import itertools
from collections.abc import Mapping

from saucepan.core.promise.audits import Audit, AuditPage
from saucepan.store import codec
from saucepan.store.base import AUDITS_PER_PAGE
from saucepan.store.redis import keys
from saucepan.store.redis.client import Client, Script, now_milliseconds

_PUT_AUDIT = Script("audits", "put_audit")


class Audits(Client):
    async def audits(self, tenant: str, cursor: str | None) -> AuditPage:
        """The cursor has the number of the last audit read from each shard. lua/audits.lua describes the members."""
        given = map(int, (cursor or "0").split("."))
        numbers = list(itertools.islice(itertools.chain(given, itertools.repeat(0)), keys.SHARDS))
        limit = ("LIMIT", 0, AUDITS_PER_PAGE // keys.SHARDS)
        shards = await asyncio.gather(
            *(
                self._command("ZRANGEBYLEX", keys.key(tenant, shard, "audits"), f"(n {after:016}!", "(o", *limit)
                for shard, after in enumerate(numbers)
            )
        )
        last = (int(members[-1][2:18]) if members else after for members, after in zip(shards, numbers, strict=True))
        audits = [codec.unpack_audit(member[19:]) for members in shards for member in members]
        return AuditPage(audits, ".".join(map(str, last)))

    async def put_audits(self, tenant: str, audits: Mapping[str, Audit]) -> None:
        for id, audit in audits.items():
            key = keys.key(tenant, keys.shard_of(id), "audits")
            await self._run(_PUT_AUDIT, [key], *audit_arguments(audit), now_milliseconds(), write=True)


def audit_arguments(audit: Audit | None) -> tuple[str, bytes]:
    """Return the key and the record for `put_audit` in a script. They are empty if there is no audit."""
    return (audit.key, codec.pack_audit(audit)) if audit else ("", b"")
