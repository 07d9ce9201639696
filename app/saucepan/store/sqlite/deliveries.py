"""Which events each webhook receiver has yet to acknowledge."""

import sqlite3
import time
from datetime import UTC, datetime

from saucepan.store.base import Backlog, Claim
from saucepan.store.event_codec import unpack_event
from saucepan.store.sqlite.database import Database
from saucepan.store.sqlite.feed import feed_bounds

_RECEIVER = "tenant = :tenant AND receiver = :receiver"


class Deliveries(Database):
    async def claim_events(self, tenant: str, receiver: str, limit: int, lease_seconds: float) -> list[Claim]:
        def claim(db: sqlite3.Connection) -> list[Claim]:
            values = {"tenant": tenant, "receiver": receiver, "now": time.time(), "limit": limit}
            if (last_claimed := _last_claimed(db, tenant, receiver)) is None:
                last_claimed = self._add_receiver(db, tenant, receiver)
            retries = f"""SELECT number, attempts + 1, record FROM deliveries INDEXED BY deliveries_by_time
                JOIN events USING (tenant, number) WHERE {_RECEIVER} AND due_at <= :now ORDER BY due_at LIMIT :limit"""
            rows = db.execute(retries, values).fetchall()
            new = "SELECT number, 1, record FROM events WHERE tenant = ? AND number > ? ORDER BY number LIMIT ?"
            if first_attempts := db.execute(new, (tenant, last_claimed, limit - len(rows))).fetchall():
                update = f"UPDATE receivers SET last_claimed = :number WHERE {_RECEIVER}"
                db.execute(update, values | {"number": first_attempts[-1][0]})
            rows += first_attempts
            due_at = time.time() + lease_seconds
            leases = [(tenant, receiver, number, due_at, attempt) for number, attempt, _ in rows]
            db.executemany("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?)", leases)
            return [
                Claim(tenant, receiver, unpack_event(tenant, str(number), record), attempt, str(number))
                for number, attempt, record in rows
            ]

        return await self._writer.run(claim)

    async def ack_event(self, claim: Claim) -> None:
        delete = f"DELETE FROM deliveries WHERE {_RECEIVER} AND number = :number"
        await self._writer.run(lambda db: db.execute(delete, _key(claim)))

    async def retry_event(self, claim: Claim, delay_seconds: float) -> None:
        update = f"UPDATE deliveries SET due_at = :due_at WHERE {_RECEIVER} AND number = :number"
        await self._writer.run(lambda db: db.execute(update, _key(claim) | {"due_at": time.time() + delay_seconds}))

    async def event_backlog(self, tenant: str, receiver: str) -> Backlog:
        def read(db: sqlite3.Connection) -> Backlog:
            if (last_claimed := _last_claimed(db, tenant, receiver)) is None:
                return Backlog(0, None)
            last_trimmed, last_event = feed_bounds(db, tenant)
            last_claimed = max(last_claimed, last_trimmed)
            select = f"SELECT count(*), min(number) FROM deliveries WHERE {_RECEIVER}"
            claimed, first = db.execute(select, {"tenant": tenant, "receiver": receiver}).fetchone()
            select = "SELECT written_at FROM events WHERE tenant = ? AND number = ?"
            oldest = db.execute(select, (tenant, first or last_claimed + 1)).fetchone()
            return Backlog(claimed + last_event - last_claimed, oldest and datetime.fromtimestamp(oldest[0], UTC))

        return await self._reader.run(read)

    def _add_receiver(self, db: sqlite3.Connection, tenant: str, receiver: str) -> int:
        """Start a receiver after the last event from before this store was opened, and return that event's number."""
        select = "SELECT number FROM events WHERE tenant = ? AND written_at < ? ORDER BY number DESC LIMIT 1"
        (number,) = db.execute(select, (tenant, self._opened_at)).fetchone() or (0,)
        db.execute("INSERT INTO receivers VALUES (?, ?, ?)", (tenant, receiver, number))
        return int(number)


def _last_claimed(db: sqlite3.Connection, tenant: str, receiver: str) -> int | None:
    select = f"SELECT last_claimed FROM receivers WHERE {_RECEIVER}"
    row = db.execute(select, {"tenant": tenant, "receiver": receiver}).fetchone()
    return row[0] if row else None


def _key(claim: Claim) -> dict[str, str | float]:
    return {"tenant": claim.tenant, "receiver": claim.receiver, "number": int(claim.handle)}
