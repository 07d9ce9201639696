"""A promise as its users see it."""

import math
from datetime import datetime

from msgspec import Struct

from saucepan.core.promise.checkpoints import CONFIDENCE, next_checkpoint
from saucepan.core.promise.records import Forecast, Promise, State
from saucepan.core.wording import counted

_Z_95 = 1.959964


class PromiseView(Struct, frozen=True):
    """A profile's promise.

    `labels` counts the labels collected since the collecting last began, or for a certificate made by hand, the labels
    of the answers that it accepted. `wrong` of `checked` answers were wrong, and `error` is the 95% interval of that
    share. While `collecting`, those are all the labelled answers. Otherwise they are the ones that the certificate in
    `certified_version` accepted. `unlabelled` counts the audited sessions whose missing labels could hide errors.
    `labels_needed` estimates how many more labels a certificate takes. It is null where none is awaited or in sight.
    """

    state: State
    target_error: float | None = None
    labels: int = 0
    wrong: int = 0
    error: tuple[float, float] | None = None
    labels_needed: int | None = None
    message: str = ""
    checked: int = 0
    unlabelled: int = 0
    # The number of labels at which a gate is next tested.
    next_checkpoint: int | None = None
    # Only sessions that began since then count.
    since: datetime | None = None
    certified_version: int | None = None
    # The share of new sessions that are audited.
    audit_rate: float = 0.0
    # One entry for each of the next checkpoints. It is empty until the first has been tested.
    forecast: tuple[Forecast, ...] = ()
    # If the target is out of reach with these agents, the lowest one that they could probably reach.
    reachable_error: float | None = None


def promise_view(promise: Promise) -> PromiseView:
    if promise.state == "none":
        return PromiseView("none", message="No error rate is promised. Set target_error and audit_rate to get one.")
    progress, holding = promise.progress, promise.state == "holding"
    seen = progress if promise.state == "collecting" else promise.watch
    needed = progress.labels_needed
    if not promise.checkpoint and needed is None:
        needed = next_checkpoint(0)
    return PromiseView(
        state=promise.state,
        target_error=promise.target_error,
        labels=progress.labels if promise.automatic else seen.labels,
        wrong=seen.wrong,
        error=_wilson_interval(seen.wrong, seen.labels),
        labels_needed=needed if promise.automatic and not holding else None,
        message=" ".join(filter(None, _holding(promise) if holding else _not_holding(promise, needed))),
        checked=seen.labels,
        unlabelled=(promise.watch if holding else progress).unlabelled,
        next_checkpoint=next_checkpoint(promise.checkpoint) if promise.automatic else None,
        since=promise.since if promise.automatic else None,
        certified_version=None if promise.state == "collecting" else promise.certified_version,
    )


def _holding(promise: Promise) -> list[str]:
    watch, certificate = promise.watch, promise.calibration.certificate if promise.calibration else None
    confidence = certificate.confidence if certificate else CONFIDENCE
    sentences = [f"With {100 * confidence:g}% confidence, at most {_target(promise)} of accepted answers are wrong."]
    if watch.labels:
        sentences.append(
            f"Since it was certified, {watch.wrong:,} of {counted(watch.labels, 'checked answer')} failed."
        )
    if watch.unlabelled:
        waiting = counted(watch.unlabelled, "audited answer")
        sentences.append(f"Labels are missing for {waiting} that it accepted, and drift shows only in labels.")
    return sentences


def _not_holding(promise: Promise, needed: int | None) -> list[str]:
    if not promise.automatic:
        return [promise.cause, "The gate was certified by hand, so it still accepts answers. Certify a new one."]
    progress, target = promise.progress, _target(promise)
    sentences = [promise.cause, f"No gate is certified at {target} error, with {counted(progress.labels, 'label')}."]
    if needed is None:
        sentences.append(
            "More labels like these are unlikely to be enough: try a higher target_error or better agents."
        )
    elif needed:
        sentences.append(f"Label about {needed:,} more of the audited sessions.")
    else:
        sentences.append("The labels are being tested.")
    if progress.unlabelled:
        gaps = counted(progress.unlabelled, "audited session")
        sentences.append(
            f"Among the labelled sessions, {gaps} got no label or did not run every round. Those could hide errors, so "
            "they count as wrong. Label them, and lower audit_rate if there are too many."
        )
    return sentences


def _target(promise: Promise) -> str:
    return f"{100 * (promise.target_error or 0):g}%"


def _wilson_interval(wrong: int, total: int) -> tuple[float, float]:
    square = _Z_95**2
    centre = (wrong + square / 2) / (total + square)
    half = _Z_95 * math.sqrt((wrong * (total - wrong) / total if total else 0) + square / 4) / (total + square)
    return (centre - half if wrong else 0.0), (centre + half if wrong < total else 1.0)
