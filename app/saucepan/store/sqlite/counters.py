"""The report's counters."""

import sqlite3
from datetime import UTC, date, datetime

from saucepan.core.report.counters import CounterRow, Counts, total
from saucepan.store.sqlite.database import Database

_OF_A_DAY = "FROM counters WHERE tenant = ? AND profile = ? AND day = ?"


class Counters(Database):
    async def counters(self, tenant: str, profile: str, day: date) -> list[CounterRow]:
        values = (tenant, profile, day.isoformat())
        rows = await self._reader.run(lambda db: db.execute(f"SELECT name, counts {_OF_A_DAY}", values).fetchall())
        return [CounterRow(profile, day, name, Counts.parse(counts)) for name, counts in rows]

    async def counted_since(self) -> datetime | None:
        (seconds,) = await self._reader.run(lambda db: db.execute("SELECT since FROM counting").fetchone())
        return datetime.fromtimestamp(seconds, UTC)


def add_to_counters(db: sqlite3.Connection, tenant: str, change: CounterRow | None) -> None:
    if change:
        key = (tenant, change.profile, change.day.isoformat(), change.row)
        stored = [Counts.parse(counts) for (counts,) in db.execute(f"SELECT counts {_OF_A_DAY} AND name = ?", key)]
        db.execute("REPLACE INTO counters VALUES (?, ?, ?, ?, ?)", (*key, total([*stored, change.counts]).as_text()))
