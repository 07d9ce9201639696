"""Keeping one profile's promise: counting its labels, watching its certificate, and testing its checkpoints."""

import asyncio
import importlib.util
import logging
import time
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from saucepan.certify import promises
from saucepan.certify.checkpoints import Checkpoint, due_checkpoint
from saucepan.children import Child
from saucepan.core.calibration import Calibration
from saucepan.core.digests import digest
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import Basis, CheckpointResult, Promise
from saucepan.core.settings import Settings, merge
from saucepan.errors import Unavailable
from saucepan.service.promises.audit_index import AuditIndex
from saucepan.service.promises.states import Promises
from saucepan.store import Store
from saucepan.store.updates import StateKey

logger = logging.getLogger("saucepan")

# With no change, the state is still worked out this often, because sessions expire.
RECOUNT_SECONDS = 5
# A checkpoint with gaps waits this long for a pause in the labels, since an import may be about to fill them.
QUIET_SECONDS = 2
MAX_WAIT_FOR_QUIET_SECONDS = 30
MAX_RETRY_SECONDS = 600
MAX_FIT_SECONDS = 1800


def can_fit() -> bool:
    """Return whether the extra `analysis` is installed."""
    return all(map(importlib.util.find_spec, ("sklearn", "scipy")))


async def fit(
    checkpoint: Checkpoint, profile: Settings, target: float, in_force: Calibration | None
) -> CheckpointResult:
    """Test a checkpoint in a child process. Raises `ChildDied` or `TimeoutError` if the process fails."""
    child = Child("saucepan.certify.checkpoint_child")
    try:
        async with asyncio.timeout(MAX_FIT_SECONDS):
            result = await asyncio.to_thread(child.ask, (checkpoint, profile, target, in_force))
        # A calibration is known by the digest of its JSON. An unpickled one also encodes fields that are at their
        # defaults, so its digest would change once it was stored.
        return msgspec.json.decode(msgspec.json.encode(result), type=CheckpointResult)
    finally:
        await asyncio.to_thread(child.kill)


class _Test(NamedTuple):
    """A fit that is running or has ended, and the state that it began under."""

    task: asyncio.Task[CheckpointResult]
    promise: Promise


class ProfileKeeper:
    """`fitting` is held during a fit, so that a worker runs one at a time."""

    def __init__(
        self, store: Store, promises: Promises, index: AuditIndex, tenant: str, name: str, fitting: asyncio.Lock
    ) -> None:
        self._store = store
        self._promises = promises
        self._index = index
        self._tenant = tenant
        self._name = name
        self._fitting = fitting
        self._basis: tuple[Calibration | None, Basis | None] = (None, None)
        # The state and the index's last change when the labels were last counted.
        self._counted: tuple[Promise, float] | None = None
        self._recount_at = 0.0
        self._due_since: float | None = None
        self._test: _Test | None = None
        self._failures = 0

    async def step(self) -> None:
        """Bring the stored state up to date with the profile's labels and any finished fit."""
        before, started = await self._promises.get(self._tenant, self._name), time.monotonic()
        unchanged = self._counted == (before, self._index.changed_at[self._name]) and started < self._recount_at
        if unchanged and self._due_since is None and not (self._test and self._test.task.done()):
            return
        audits = self._index.audits(self._name)

        async def counted(promise: Promise) -> Promise:
            basis = await self._basis_of(promise.in_force)
            return await asyncio.to_thread(promises.with_labels, promise, audits, basis, datetime.now(UTC))

        async def change(promise: Promise, latest: Profile) -> tuple[Promise, None]:
            promise = await counted(promise)
            if result := self._result(promise):
                await self._save_basis(result)
                promise = await counted(promises.with_result(promise, result))
            return promise, None

        promise, profile = await self._promises.update(self._tenant, self._name, change)
        if promises.is_news(before, promise):
            logger.info("the promise of profile %s of tenant %s is %s", self._name, self._tenant, promise.state)
        # A certificate that broke or returned changes which labels count, so they are counted once more.
        self._counted = None if promises.is_news(before, promise) else (promise, self._index.changed_at[self._name])
        self._recount_at = started + RECOUNT_SECONDS + 20 * (time.monotonic() - started)
        if self._test and not promises.same_test(self._test.promise, promise):
            await self.cancel_test()
        if self._test is None and can_fit():
            self._start_test_if_due(promise, profile, await asyncio.to_thread(due_checkpoint, promise, audits))

    async def cancel_test(self) -> None:
        if self._test:
            task, self._test = self._test.task, None
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _result(self, promise: Promise) -> CheckpointResult | None:
        """Return the result of a finished fit. It is kept until stored, so a lost race does not repeat the test."""
        if self._test is None or not self._test.task.done() or not promises.same_test(self._test.promise, promise):
            return None
        if (error := self._test.task.exception()) is None:
            self._failures = 0
            return self._test.task.result()
        self._test, self._failures = None, self._failures + 1
        if not isinstance(error, Unavailable):
            logger.error("failed to fit profile %s of tenant %s, and will retry: %r", self._name, self._tenant, error)
        return None

    def _start_test_if_due(self, promise: Promise, profile: Profile, checkpoint: Checkpoint | None) -> None:
        now = time.monotonic()
        self._due_since = (self._due_since or now) if checkpoint else None
        if checkpoint is None or self._due_since is None:
            return
        is_quiet = now - self._index.changed_at[self._name] >= QUIET_SECONDS
        if not checkpoint.unlabelled or is_quiet or now - self._due_since >= MAX_WAIT_FOR_QUIET_SECONDS:
            task = asyncio.create_task(self._run_test(promise, merge(profile), checkpoint))
            self._test, self._due_since = _Test(task, promise), None

    async def _run_test(self, promise: Promise, settings: Settings, checkpoint: Checkpoint) -> CheckpointResult:
        await asyncio.sleep(min(2**self._failures - 1, MAX_RETRY_SECONDS))
        async with self._fitting:
            checkpoint = checkpoint._replace(sample=await self._index.in_full(checkpoint.sample))
            return await fit(checkpoint, settings, promise.target_error or 0, promise.in_force)

    async def _basis_of(self, calibration: Calibration | None) -> Basis | None:
        if calibration != self._basis[0]:
            self._basis = calibration, await self._basis_key(calibration).get() if calibration else None
        return self._basis[1]

    async def _save_basis(self, result: CheckpointResult) -> None:
        if result.calibration and (basis := result.basis):

            async def replaced(_: Basis) -> Basis:
                return basis

            await self._basis_key(result.calibration).update(replaced)

    def _basis_key(self, calibration: Calibration) -> StateKey[Basis]:
        return StateKey(self._store, self._tenant, f"promise-basis/{self._name}/{digest(calibration)}", Basis, Basis())
