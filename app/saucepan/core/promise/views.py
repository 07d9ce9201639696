"""A promise as its users see it."""

from datetime import datetime

from msgspec import Struct

from saucepan.core.promise.intervals import error_interval
from saucepan.core.promise.records import CONFIDENCE, USEFUL_SHARE, Evidence, Forecast, Promise, State, next_checkpoint
from saucepan.core.wording import counted, percent


class PromiseView(Struct, frozen=True):
    """A profile's promise.

    `labels` counts the labels that a checkpoint can use, or without a `target_error` in the profile, the labels of the
    answers that its certificate accepted. `wrong` of `checked` answers were wrong, and `error` is a 95% interval for
    that share which stays valid however often it is read. They are the answers that the certificate in
    `certified_version` accepted, while it is in force and from its break until the next label. Otherwise they are all
    the labelled answers. `unlabelled` counts the audited sessions that lack a label. `labels_needed` estimates how many
    more labels a certificate takes. It is null while a certificate holds, or if more labels are unlikely to give one.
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
    state, target, evidence, automatic = promise.state, promise.target_error, promise.evidence, promise.automatic
    if target is None:
        message = "No error rate is promised. Set target_error to get one."
        return PromiseView("none", message=message, audit_rate=promise.audit_rate)
    just_broken = state == "broken" and not evidence.progress.labels
    seen = evidence.watch if promise.in_force or just_broken else evidence.progress
    needed = None if promise.in_force else _labels_needed(evidence)
    sentences = _in_force(promise, target) if promise.in_force else _not_in_force(evidence, target, needed)
    return PromiseView(
        state=state,
        target_error=target,
        labels=evidence.progress.labels if automatic else seen.labels,
        wrong=seen.wrong,
        error=error_interval(seen.wrong, seen.labels, target if seen is evidence.watch else None),
        labels_needed=needed,
        message=" ".join(filter(None, sentences)),
        checked=seen.labels,
        unlabelled=(evidence.watch if promise.in_force else evidence.progress).unlabelled,
        next_checkpoint=next_checkpoint(evidence.tested.labels) if automatic else None,
        since=evidence.since if automatic else None,
        certified_version=None if state == "collecting" else evidence.certified_version,
        audit_rate=promise.audit_rate,
        forecast=evidence.tested.forecast if automatic else (),
        reachable_error=None if promise.in_force else evidence.tested.reachable_error,
    )


def _labels_needed(evidence: Evidence) -> int | None:
    """Count down to the first checkpoint that is expected to give a useful gate."""
    progress, forecast = evidence.progress, evidence.tested.forecast
    if not forecast or forecast[0].accepted >= USEFUL_SHARE:
        return progress.to_next_checkpoint
    goal = next((each.labels for each in forecast if each.accepted >= USEFUL_SHARE), None)
    return None if goal is None else max(goal - progress.labels, progress.to_next_checkpoint)


def _in_force(promise: Promise, target: float) -> list[str]:
    watch, certificate = promise.evidence.watch, promise.in_force.certificate if promise.in_force else None
    confidence = certificate.confidence if certificate else CONFIDENCE
    sentences = [f"With {percent(confidence)} confidence, at most {percent(target)} of accepted answers are wrong."]
    if not promise.audit_rate:
        sentences.append("No session is audited, so drift would go unseen. Set audit_rate, or only target_error.")
    if watch.labels:
        sentences.append(
            f"Since it was certified, {watch.wrong:,} of {counted(watch.labels, 'checked answer')} failed."
        )
    if watch.unlabelled:
        waiting = counted(watch.unlabelled, "audited answer")
        sentences.append(f"Labels are missing for {waiting} that it accepted, and drift shows only in labels.")
    return sentences


def _not_in_force(evidence: Evidence, target: float, needed: int | None) -> list[str]:
    progress, tested = evidence.progress, evidence.tested
    labels = counted(progress.labels, "label")
    sentences = [evidence.cause, f"No gate is certified at {percent(target)} error, with {labels}."]
    if needed is None:
        sentences.append("This target is probably out of reach with these agents, even with more labels.")
        if tested.reachable_error:
            sentences.append(f"They could reach about {percent(tested.reachable_error)}.")
    else:
        sentences.append(f"Label about {needed:,} more audited sessions." if needed else "The labels are being tested.")
        if tested.forecast:
            shares = ", ".join(f"{each.accepted:.0%} at {each.labels:,} labels" for each in tested.forecast)
            sentences.append(f"A gate is expected to accept {shares}.")
    if progress.unlabelled:
        gaps = counted(progress.unlabelled, "audited session")
        sentences.append(
            f"Among the labelled sessions, {gaps} got no label or did not run every round, and so count as wrong. "
            "Label them, and set a lower audit_rate if there are too many."
        )
    return sentences
