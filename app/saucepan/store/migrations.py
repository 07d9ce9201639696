"""Bringing a store that release 0.1.0 or 0.2.0 wrote up to the current format, once, before a worker serves.

Every session of an older format is written again in the current one, with its index entries and its audit. The format
byte is the only record of progress, so a migration that is killed resumes where it was.
"""

import asyncio
import logging
import zlib
from collections.abc import Sequence
from functools import partial

import msgspec

from saucepan.store import codec
from saucepan.store.base import Store
from saucepan.store.codec import Stored
from saucepan.store.leases import run_under_lease
from saucepan.store.old_promises import migrate_promises

logger = logging.getLogger("saucepan")

POLL_SECONDS = 0.1


async def migrate(store: Store) -> None:
    """Return once this worker or another has migrated the store. Raises `Unavailable`, also for a newer format."""
    while not await is_migrated(store):
        await run_under_lease(store, "migration", partial(_migrate, store))
        if not await is_migrated(store):
            await asyncio.sleep(POLL_SECONDS)


async def is_migrated(store: Store) -> bool:
    """Return whether the store has the current format. Raises `Unavailable` if it has a newer one."""
    codec.check_format(format := await store.migrated_format(), "store")
    return format == codec.FORMAT


async def _migrate(store: Store) -> None:
    count = 0
    await store.begin_migration()
    for tenant in await store.tenants():
        await migrate_promises(store, tenant)
    async for tenant, ids in store.all_session_ids():
        while outdated := _outdated(tenant, ids, await store.records(tenant, ids)):
            if not count:
                logger.info("migrating the store to format %d; requests get a 503 until that is done", codec.FORMAT)
            ids = await store.rewrite(tenant, outdated)
            count += len(outdated) - len(ids)
    await store.end_migration()
    if count:
        logger.info("migrated %d sessions to format %d", count, codec.FORMAT)


def _outdated(tenant: str, ids: Sequence[str], records: Sequence[bytes | None]) -> list[Stored]:
    found = []
    for id, record in zip(ids, records, strict=True):
        if record and record[0] < codec.FORMAT:
            try:
                found.append(codec.unpack_session(record))
            except (msgspec.DecodeError, zlib.error):
                logger.error("session %s of tenant %s is damaged, so it is left as it is", id, tenant)
    return found
