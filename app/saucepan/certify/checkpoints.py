"""When a gate is certified, and on which sessions.

Testing after every label would let a gate pass by luck. So it is tested only at checkpoints, which share the risk.
A checkpoint takes consecutive audited sessions in the order in which they began, which does not depend on whether they
were right. Those among them that have no label count as wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple

from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import CONFIDENCE, Evidence, Progress, Promise, next_checkpoint

# The checkpoints up to this one each take a sixth of the risk. Later ones halve the last sixth again and again.
LAST_EQUAL_CHECKPOINT = 4000
# A run of sessions ends when the labelling has fallen this far behind.
MAX_BACKLOG = 50
# A larger checkpoint tests only this many of its latest labels, which bounds the memory of a fit.
MAX_TESTED_LABELS = 32_000


class Checkpoint(NamedTuple):
    """`sample` has the labelled sessions up to the `labels`th, and every audited session between them."""

    labels: int
    sample: list[Audit]

    @property
    def unlabelled(self) -> int:
        return len(self.sample) - min(self.labels, MAX_TESTED_LABELS)


def risk(labels: int) -> float:
    """Return the chance of certifying a bad gate that the checkpoint at `labels` may take."""
    return (1 - CONFIDENCE) / 6 * min(1, LAST_EQUAL_CHECKPOINT / labels)


def collected(evidence: Evidence, audits: Sequence[Audit]) -> list[Audit]:
    """Return the sessions that a checkpoint may use. Here and below, `audits` is in the order in which they began."""
    since, setup = evidence.since, evidence.setup
    return [each for each in audits if setup and setup.covers(each.setup) and not (since and each.created_at < since)]


def due_checkpoint(promise: Promise, audits: Sequence[Audit]) -> Checkpoint | None:
    """Return the largest untested checkpoint that has its labels, and few enough gaps to be worth its one test."""
    if not promise.automatic or promise.target_error is None:
        return None
    run = _best_run(collected(promise.evidence, audits), promise.target_error)
    ends = _label_positions(run)
    due, labels = None, next_checkpoint(promise.evidence.tested.labels)
    while labels <= len(ends):
        checkpoint = _checkpoint(labels, run, ends)
        if checkpoint.unlabelled <= _allowed_gaps(checkpoint, len(ends), promise.target_error):
            due = checkpoint
        labels *= 2
    return due


def progress(evidence: Evidence, audits: Sequence[Audit], target: float) -> Progress:
    sessions = collected(evidence, audits)
    labelled = [each for each in sessions if each.counts]
    wrong = sum(not each.is_right(each.leader) for each in labelled)
    run = _best_run(sessions, target)
    ends, goal = _label_positions(run), next_checkpoint(evidence.tested.labels)
    if len(ends) >= goal:
        checkpoint = _checkpoint(goal, run, ends)
        gaps, needed = checkpoint.unlabelled, checkpoint.unlabelled - _allowed_gaps(checkpoint, len(ends), target)
    else:
        positions = _label_positions(sessions)
        gaps = positions[-1] - positions[0] + 1 - len(positions) if positions else 0
        needed = goal - len(labelled) if len(labelled) < goal else min(gaps, goal - len(ends))
    return Progress(len(labelled), wrong, gaps, max(needed, 0))


def _checkpoint(labels: int, run: list[Audit], label_positions: list[int]) -> Checkpoint:
    return Checkpoint(
        labels, run[label_positions[max(labels - MAX_TESTED_LABELS, 0)] : label_positions[labels - 1] + 1]
    )


def _allowed_gaps(checkpoint: Checkpoint, labels_so_far: int, target: float) -> int:
    """Gaps use up the target, so a checkpoint waits for them. It waits less once many later labels have come."""
    share = target if labels_so_far >= 1.5 * checkpoint.labels else target / 2
    return int(share * len(checkpoint.sample))


def _best_run(sessions: Sequence[Audit], target: float) -> list[Audit]:
    """Return the run of consecutive sessions that has the most labels. A run begins with a label.

    A run ends where the labelling falls far behind, so that one holiday does not block every later checkpoint. That
    point depends only on earlier sessions, so the next run is as fair a sample as the first.
    """
    runs: list[list[Audit]] = [[]]
    backlog = 0.0
    for session in sessions:
        if session.counts or runs[-1]:
            runs[-1].append(session)
            backlog = max(backlog - target, 0) if session.counts else backlog + 1
        if backlog > MAX_BACKLOG:
            runs.append([])
            backlog = 0
    return max(reversed(runs), key=lambda run: sum(each.counts for each in run))


def _label_positions(sessions: Sequence[Audit]) -> list[int]:
    return [position for position, session in enumerate(sessions) if session.counts]
