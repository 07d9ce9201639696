"""Keeping one profile's promise: counting its labels, watching its certificate, and testing its checkpoints."""

import asyncio
import logging
import time
from datetime import UTC, datetime

import msgspec

from saucepan.core.profiles import Profile
from saucepan.core.promise import steps
from saucepan.core.promise.checkpoints import Checkpoint, due_checkpoint
from saucepan.core.promise.records import Basis, CheckpointResult, Promise
from saucepan.core.settings import merge
from saucepan.errors import Unavailable
from saucepan.service.promises.audit_index import AuditIndex
from saucepan.service.promises.fitting import fit
from saucepan.service.promises.states import Promises
from saucepan.store import Store

logger = logging.getLogger("saucepan")

# With no change, the state is still worked out this often, because sessions expire.
RECOUNT_SECONDS = 5
# A checkpoint with gaps waits this long for a pause in the labels, since an import may be about to fill them.
QUIET_SECONDS = 2
MAX_WAIT_FOR_QUIET_SECONDS = 30
MAX_RETRY_SECONDS = 600


class ProfileKeeper:
    """`fitting` is held during a fit, so that a worker runs one at a time."""

    def __init__(self, store: Store, promises: Promises, tenant: str, name: str, fitting: asyncio.Lock) -> None:
        self.index = AuditIndex(store, tenant, name)
        self.needs_scan = True
        self._store = store
        self._promises = promises
        self._tenant = tenant
        self._name = name
        self._fitting = fitting
        self._basis: Basis | None = None
        self._counted: tuple[Promise, float] | None = None
        self._recount_at = 0.0
        self._due_since: float | None = None
        # The fit that is running or has ended, and the state that it began under.
        self._test: tuple[asyncio.Task[CheckpointResult], Promise] | None = None
        self._failures = 0

    async def step(self, profile: Profile) -> None:
        """Bring the stored state up to date with the profile's latest version, its labels and any finished fit."""
        loaded = await self._promises.load(self._tenant, profile)
        promise = loaded.promise
        if promise.state == "none":
            await self._promises.save(self._tenant, loaded, promise)
            return
        if self.needs_scan:
            record = await self._store.get_state(self._tenant, f"promise-basis/{self._name}")
            self._basis = msgspec.msgpack.decode(record, type=Basis) if record else None
            await self.index.scan(promise.since)
            self.needs_scan = False
        await self.index.refresh()
        if promise.automatic:
            await self.index.save_unlabelled()
        unchanged = self._counted == (promise, self.index.changed_at) and time.monotonic() < self._recount_at
        if unchanged and self._due_since is None and not (self._test and self._test[0].done()):
            return

        now = datetime.now(UTC)
        audits = self.index.audits(promise.since, merge(profile), now)
        promise = steps.with_labels(promise, audits, self._basis, now)
        if result := self._result(promise):
            await self._save_basis(result.basis)
            promise = steps.with_labels(steps.with_result(promise, result), audits, self._basis, now)
        if not await self._promises.save(self._tenant, loaded, promise):
            return
        if steps.is_news(loaded.stored, promise):
            logger.info("the promise of profile %s of tenant %s is %s", self._name, self._tenant, promise.state)
        self._counted, self._recount_at = (promise, self.index.changed_at), time.monotonic() + RECOUNT_SECONDS
        if self._test and not steps.same_test(self._test[1], promise):
            await self.cancel_test()
        if self._test is None:
            await self._start_test_if_due(promise, due_checkpoint(promise, audits))

    async def cancel_test(self) -> None:
        if self._test:
            (task, _), self._test = self._test, None
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _result(self, promise: Promise) -> CheckpointResult | None:
        """Return the result of a finished fit. It is kept until stored, so a lost race does not repeat the test."""
        if self._test is None or not self._test[0].done() or not steps.same_test(self._test[1], promise):
            return None
        if (error := self._test[0].exception()) is None:
            self._failures = 0
            return self._test[0].result()
        self._test, self._failures = None, self._failures + 1
        if not isinstance(error, Unavailable):
            logger.error("failed to fit profile %s of tenant %s, and will retry: %r", self._name, self._tenant, error)
        return None

    async def _start_test_if_due(self, promise: Promise, checkpoint: Checkpoint | None) -> None:
        if checkpoint is None:
            self._due_since = None
            return
        now = time.monotonic()
        if self._due_since is None:
            changed_at = self.index.changed_at
            await self.index.scan_unfinished(promise.since)
            self._due_since = now
            if self.index.changed_at != changed_at:
                return
        busy = now - self.index.changed_at < QUIET_SECONDS and now - self._due_since < MAX_WAIT_FOR_QUIET_SECONDS
        if not (checkpoint.unlabelled and busy):
            self._test, self._due_since = (asyncio.create_task(self._run_test(promise, checkpoint)), promise), None

    async def _run_test(self, promise: Promise, checkpoint: Checkpoint) -> CheckpointResult:
        await asyncio.sleep(min(2**self._failures - 1, MAX_RETRY_SECONDS))
        async with self._fitting:
            return await fit(checkpoint, self.index, promise.target_error or 0, promise.calibration)

    async def _save_basis(self, basis: Basis | None) -> None:
        if basis and basis != self._basis:
            name = f"promise-basis/{self._name}"
            previous = await self._store.get_state(self._tenant, name)
            await self._store.put_state(self._tenant, name, msgspec.msgpack.encode(basis), previous)
            self._basis = basis
