"""SQLite's part in `store.migrations`. The tables are brought up to date earlier, when the file is opened."""

import sqlite3
from collections.abc import Sequence

from saucepan.store import codec
from saucepan.store.codec import Stored
from saucepan.store.sqlite.sessions import Sessions, write_session


class Migration(Sessions):
    async def migrated_format(self) -> int:
        return int(await self._reader.run(lambda db: db.execute("SELECT format FROM migrated").fetchone()[0]))

    async def begin_migration(self) -> None:
        pass  # The schema's triggers already refuse the writes of older releases.

    async def rewrite(self, tenant: str, sessions: Sequence[Stored]) -> list[str]:
        def write(db: sqlite3.Connection) -> list[str]:
            return [
                each.session.id
                for each in sessions
                if not write_session(db, tenant, Stored(each.session, codec.pack_session(each.session)), each)
            ]

        return await self._writer.run(write, None)

    async def end_migration(self) -> None:
        await self._writer.run(lambda db: db.execute("UPDATE migrated SET format = ?", (codec.FORMAT,)))
