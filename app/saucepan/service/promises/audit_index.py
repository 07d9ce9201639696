"""A tenant's audits, as the holder of its lease keeps them in memory."""

import time
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from saucepan.core.promise.audits import Audit
from saucepan.core.promise.setups import Setup
from saucepan.store import Store


class AuditIndex:
    """It follows the store's audits, but keeps none of their rounds, which only a fit needs."""

    def __init__(self, store: Store, tenant: str) -> None:
        # For each profile, the monotonic time at which one of its audits last changed.
        self.changed_at = defaultdict[str, float](float)
        self._store = store
        self._tenant = tenant
        self._cursor: str | None = None
        self._audits = defaultdict[str, dict[str, Audit]](dict)
        # Equal setups share one object.
        self._setups: dict[Setup, Setup] = {}

    async def refresh(self) -> None:
        while (page := await self._store.audits(self._tenant, self._cursor)).audits:
            for audit in page.audits:
                setup = self._setups.setdefault(audit.setup, audit.setup)
                self._audits[audit.profile][audit.key] = replace(audit, setup=setup, settings={}, rounds=())
                self.changed_at[audit.profile] = time.monotonic()
            self._cursor = page.next

    def audits(self, profile: str) -> list[Audit]:
        """Return a profile's audits in the order in which their sessions began."""
        audits = self._audits[profile]
        return [audits[key] for key in sorted(audits)]

    async def in_full(self, audits: Sequence[Audit]) -> list[Audit]:
        """Read these audits again, with their rounds."""
        found, cursor = {audit.key: replace(audit, finished=False) for audit in audits}, None
        while (page := await self._store.audits(self._tenant, cursor)).audits:
            found |= {audit.key: audit for audit in page.audits if audit.key in found}
            cursor = page.next
        return list(found.values())
