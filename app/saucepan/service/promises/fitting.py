"""Testing a checkpoint in a child process, so that no request waits for the fit."""

import asyncio
import importlib.util

from saucepan.children import Child
from saucepan.core.calibration import Calibration
from saucepan.core.promise.checkpoints import Checkpoint
from saucepan.core.promise.records import CheckpointResult
from saucepan.service.promises.audit_index import AuditIndex

MAX_FIT_SECONDS = 1800


def can_fit() -> bool:
    """Return whether the extra `analysis` is installed."""
    return all(map(importlib.util.find_spec, ("sklearn", "scipy")))


async def fit(
    checkpoint: Checkpoint, index: AuditIndex, target: float, in_force: Calibration | None
) -> CheckpointResult:
    """Test the checkpoint. Raises `ChildDied` or `TimeoutError` if the process fails."""
    child = Child("saucepan.certify.checkpoint_child")
    try:
        records, expired = [], []
        async for id, stored in index.load([audit.id for audit in checkpoint.sample]):
            if stored:
                records.append(stored.record)
            else:
                expired.append(id)
        async with asyncio.timeout(MAX_FIT_SECONDS):
            message = (checkpoint.labels, records, expired, target, in_force)
            result: CheckpointResult = await asyncio.to_thread(child.ask, message)
        return result
    finally:
        await asyncio.to_thread(child.kill)
