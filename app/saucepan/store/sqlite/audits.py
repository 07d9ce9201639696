"""The records of audited sessions."""

import sqlite3
from collections.abc import Mapping

from saucepan.core.promise.audits import Audit, AuditPage
from saucepan.store import codec
from saucepan.store.base import AUDITS_PER_PAGE
from saucepan.store.sqlite.database import Database


class Audits(Database):
    async def audits(self, tenant: str, cursor: str | None) -> AuditPage:
        select = "SELECT number, record FROM audits WHERE tenant = ? AND number > ? ORDER BY number LIMIT ?"
        after = int((cursor or "0").partition(".")[0])
        rows = await self._reader.run(lambda db: db.execute(select, (tenant, after, AUDITS_PER_PAGE)).fetchall())
        return AuditPage([codec.unpack_audit(record) for _, record in rows], str(rows[-1][0] if rows else after))

    async def put_audits(self, tenant: str, audits: Mapping[str, Audit]) -> None:
        def write(db: sqlite3.Connection) -> None:
            for audit in audits.values():
                write_audit(db, tenant, audit)

        await self._writer.run(write, None)


def write_audit(db: sqlite3.Connection, tenant: str, audit: Audit | None) -> None:
    """Write an audit, if there is one. Its row gets a new number, which puts it after every cursor."""
    if audit:
        row = (tenant, audit.key, codec.pack_audit(audit))
        db.execute("INSERT OR REPLACE INTO audits (tenant, key, record) VALUES (?, ?, ?)", row)
