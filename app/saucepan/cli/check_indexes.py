"""`saucepan check-indexes`."""

import asyncio
from typing import Annotated

from typer import Exit, Option

from saucepan.cli.terminal import say, show
from saucepan.errors import Invalid, Unavailable
from saucepan.store import open_store
from saucepan.store.base import IndexReport
from saucepan.store.migrations import is_migrated


def check_indexes(
    store: Annotated[str, Option(envvar="SAUCEPAN_STORE", help="The store's URL.")],
    repair: Annotated[bool, Option("--repair", help="Correct what is wrong.")] = False,
) -> None:
    """Check that every stored session is in the lists and exports. This is safe while the service runs."""
    try:
        report = asyncio.run(_check(store, repair))
    except Unavailable as error:
        say(f"saucepan: {error.__cause__ or error}")
        raise Exit(1) from None
    show(f"Sessions checked: {report.sessions:,}")
    show(f"Sessions missing from an index: {report.missing:,}")
    show(f"Index entries that match no session: {report.stale:,}")
    if not (report.missing or report.stale):
        show("The indexes are correct.")
    elif repair:
        show("The indexes have been repaired.")
    else:
        show("Run this again with --repair to correct them.")
        raise Exit(1)


async def _check(url: str, repair: bool) -> IndexReport:
    store = open_store(url, must_exist=True)
    try:
        if not await is_migrated(store):
            raise Invalid("this store has not been migrated yet; start `saucepan serve` on it first")
        return await store.check_indexes(repair=repair)
    finally:
        await store.close()
