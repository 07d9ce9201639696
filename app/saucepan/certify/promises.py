"""How a promise changes: with a new version of its profile, with labels, and with a checkpoint's result.

The profile's latest version always holds the certificate in force and no other. `publish` keeps that true.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.certify import checkpoints, watching
from saucepan.core.calibration import Calibration
from saucepan.core.digests import digest
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import Basis, CheckpointResult, Evidence, Progress, Promise, Tested, Watch
from saucepan.core.promise.setups import Setup, changed_names, fingerprint
from saucepan.core.settings import merge, named
from saucepan.core.wording import percent

GATE_SETTINGS = ("min_probability", "min_support", "min_confidence")
# The traffic has changed when this many audited sessions in a row have a setup that is new, or one that is not.
RUN_OF_NEW_SETUP = 10
RUN_OF_KNOWN_SETUP = 30
MAX_SET_ASIDE = 10


def has_promise(profile: Profile) -> bool:
    return bool(profile.target_error or (profile.calibration and profile.calibration.certificate))


def publish(promise: Promise, latest: Profile, wanted: Profile | None, now: datetime) -> tuple[Promise, Profile | None]:
    """Return the promise, and the next version to store with it if one is due. `wanted` is an admin's new version."""
    numbered = {"version": (latest.version or 0) + 1, "created_at": now}
    if wanted:
        promise = with_version(promise, replace(wanted, **numbered))
    profile = _with_certificate_in_force(promise, wanted or latest)
    if wanted is None and profile == latest:
        return promise, None
    profile = replace(profile, **numbered)
    return with_version(promise, profile), profile


def with_version(before: Promise, profile: Profile) -> Promise:
    """Return the promise once a version of its profile has been stored."""
    settings, calibration = merge(profile), profile.calibration
    certificate = calibration.certificate if calibration else None
    target, own_gate = settings.target_error, named(profile, GATE_SETTINGS)
    if certificate:
        own_gate = before.own_gate | dict(own_gate.items() - certificate.gate.items())
        if target is None and not certificate.first_override(settings):
            target = certificate.target_error
    promise = replace(
        before,
        version=profile.version or 0,
        automatic=settings.target_error is not None,
        target_error=target,
        own_audit_rate=None if profile.audit_rate is UNSET else profile.audit_rate,
        skips_uncalibrated=settings.uncalibrated == "skip",
        own_gate=own_gate,
    )

    if (chosen := fingerprint(settings)) != (evidence := before.evidence).settings:
        cause = _restart_cause("The profile's", changed_names(evidence.settings, chosen)) if before.automatic else ""
        fresh = Evidence(
            chosen, since=max(filter(None, [profile.created_at or None, evidence.since]), default=None), cause=cause
        )
        earlier = next((each for each in before.set_aside if each.settings == chosen), None)
        promise = _change(_switch(promise, earlier or fresh), resumed_at=profile.created_at or None)
    elif certificate is None and not evidence.issued and before.in_force and (promise.in_force or target is None):
        # The admin has removed a certificate that the admin put. It may have broken in the store that it came from.
        promise = _change(replace(promise, withdrawn_in=promise.version), calibration=None)
    if before.target_error and target and target != before.target_error:
        # Each target is a new test of the same labels.
        promise = _change(promise, tested=Tested())
        if before.in_force and promise.evidence.calibration and not promise.in_force:
            promise = _change(promise, cause="The target_error is now stricter than the certificate.")
    return _hold(promise, calibration, promise.version) if calibration and _is_new(promise, calibration) else promise


def with_labels(promise: Promise, audits: Sequence[Audit], basis: Basis | None, now: datetime) -> Promise:
    """Return the promise given the profile's audits, in the order in which they began, and its certificate's basis."""
    if (target := promise.target_error) is None:
        return promise
    if promise.in_force:
        promise = _watch(promise, audits, basis, target, now)
    if promise.automatic:
        in_force, promise = promise.in_force, _follow_traffic(promise, audits)
        if promise.in_force and promise.in_force is not in_force:
            # A certificate has returned, and labels may have come while it was set aside.
            promise = _watch(promise, audits, None, target, now)
        promise = _change(promise, progress=checkpoints.progress(promise.evidence, audits, target))
    return promise


def with_result(promise: Promise, result: CheckpointResult) -> Promise:
    """Return the promise after a checkpoint. A new certificate goes into the profile's next version."""
    if result.calibration and digest(result.calibration) not in promise.refuted:
        promise = _hold(promise, result.calibration, promise.version + 1, issued=True)
    return _change(promise, tested=result.tested)


def same_test(before: Promise, after: Promise) -> bool:
    """Return whether a checkpoint that began under `before` still applies under `after`."""

    def conditions(promise: Promise) -> tuple[object, ...]:
        evidence = promise.evidence
        sample = (evidence.settings, evidence.setup, evidence.since, evidence.tested)
        return promise.automatic, promise.target_error, promise.in_force, sample

    return conditions(before) == conditions(after)


def is_news(before: Promise, after: Promise) -> bool:
    """Return whether the change deserves a `promise.changed` event. New counts alone do not."""
    if before.state == after.state == "none":
        return False
    return any(
        getattr(before, name) != getattr(after, name) for name in ("state", "target_error", "in_force", "restarts")
    )


def _with_certificate_in_force(promise: Promise, profile: Profile) -> Profile:
    """A profile that loses its certificate keeps the target, and never falls back to a gate without one."""
    if promise.target_error is None or (profile.calibration == promise.in_force and not promise.automatic):
        return profile
    profile = replace(profile, target_error=promise.target_error)
    if promise.in_force and promise.in_force.certificate:
        return replace(profile, calibration=promise.in_force, **promise.in_force.certificate.gate)
    if profile.calibration and profile.calibration.certificate:
        return replace(profile, calibration=None, **dict.fromkeys(GATE_SETTINGS, UNSET) | promise.own_gate)
    return profile


def _is_new(promise: Promise, calibration: Calibration) -> bool:
    """Return whether a version's calibration has a certificate that the promise should take over."""
    certificate, target = calibration.certificate, promise.target_error
    if certificate is None or target is None or calibration == promise.evidence.calibration:
        return False
    # A change of settings carries the certificate for the earlier ones along.
    is_stale = promise.automatic and any(calibration == each.calibration for each in promise.set_aside)
    too_loose = promise.in_force is not None and certificate.target_error > target
    return not (is_stale or too_loose or digest(calibration) in promise.refuted)


def _watch(promise: Promise, audits: Sequence[Audit], basis: Basis | None, target: float, now: datetime) -> Promise:
    evidence = promise.evidence
    watch = watching.watch(evidence.watched, audits, target, now)
    if watch.alarm:
        checked = f"{watch.wrong:,} of {watch.labels:,} checked answers failed"
        cause = f"Recent labels showed more error than the {percent(target)} that was promised ({checked})."
        if watch.expired:
            cause += (
                f" Of the accepted answers, {watch.expired:,} expired or were deleted unlabelled, and count as wrong."
            )
        fresh = {"since": now, "tested": Tested(), "progress": Progress()}
        return _change(_refute(promise), broken=True, cause=cause, watch=watch, **fresh)
    if basis and not watching.still_passes(basis, audits):
        cause = "Labels that the certificate rested on were corrected or withdrawn, and no longer support it."
        return _change(_refute(promise), cause=cause, tested=Tested(evidence.tested.labels))
    return _change(promise, watch=watch)


def _follow_traffic(promise: Promise, audits: Sequence[Audit]) -> Promise:
    """Collect for the newest sessions' setup, and give up a certificate whose calibration no longer fits them."""
    evidence = promise.evidence
    if start := max(filter(None, [evidence.since, evidence.resumed_at]), default=None):
        audits = [each for each in audits if each.created_at >= start]
    # A team that lost an agent does not show the setup, unless no team is ever complete.
    audits = [each for each in audits if not each.setup.incomplete] or audits
    if not audits:
        return promise
    if (setup := evidence.setup) is None:
        return _change(promise, setup=_commonest(audits[-RUN_OF_KNOWN_SETUP:]))

    run = next((count for count, each in enumerate(reversed(audits)) if setup.covers(each.setup)), len(audits))
    if run:
        newer, earlier = _commonest(audits[-run:]), audits[:-run]
        known = any(newer.covers(each.setup) for each in earlier)
        # Early on, the first few sessions may have been a trial.
        outnumbered = promise.state == "collecting" and not evidence.tested.labels and run > len(earlier)
        if outnumbered or run >= (RUN_OF_KNOWN_SETUP if known else RUN_OF_NEW_SETUP):
            return _with_setup(promise, setup, [each for each in audits if newer.covers(each.setup)], newer)

    newest = [each for each in audits if setup.covers(each.setup)][-RUN_OF_KNOWN_SETUP:]
    unfit = sum(each.certificate in evidence.watched[-1:] and not each.calibrated for each in newest)
    if promise.in_force and unfit == RUN_OF_KNOWN_SETUP:
        cause = "The calibration no longer fits the sessions, as their warnings say, so the collecting began again."
        return _change(promise, calibration=None, cause=cause, since=newest[0].created_at, tested=Tested())
    return promise


def _with_setup(promise: Promise, old: Setup, audits: Sequence[Audit], new: Setup) -> Promise:
    """Return the promise for a new setup, whose sessions are `audits`."""
    evidence, since = promise.evidence, audits[0].created_at
    if not evidence.issued and audits[-1].calibrated and audits[-1].certificate in evidence.watched[-1:]:
        # The admin has certified the new team already.
        return _change(promise, setup=new, since=since, tested=Tested())
    cause = _restart_cause("The sessions'", old.differences(new))
    same = (each for each in promise.set_aside if each.settings == evidence.settings and each.setup == new)
    return _switch(promise, next(same, Evidence(evidence.settings, new, since, cause=cause)))


def _switch(promise: Promise, evidence: Evidence) -> Promise:
    """Set the present evidence aside, and go on with new or earlier evidence."""
    set_aside = (promise.evidence, *(each for each in promise.set_aside if each is not evidence))
    return replace(promise, evidence=evidence, set_aside=set_aside[:MAX_SET_ASIDE], restarts=promise.restarts + 1)


def _hold(promise: Promise, calibration: Calibration, version: int, *, issued: bool = False) -> Promise:
    name, evidence = digest(calibration), promise.evidence
    return _change(
        promise,
        calibration=calibration,
        issued=issued,
        certified_version=version,
        watched=(*(each for each in evidence.watched if each != name), name),
        watch=Watch(),
        tested=Tested(evidence.tested.labels),
        broken=False,
        cause="",
    )


def _refute(promise: Promise) -> Promise:
    """Withdraw for good the certificate in force, those that it replaced, and any other for the same sessions."""
    evidence = promise.evidence
    same = [each for each in promise.set_aside if each.setup and each.setup == evidence.setup]
    refuted = (*promise.refuted, *(name for each in (evidence, *same) for name in each.watched))
    # The same certificate may also have been put under other settings.
    kept = tuple(each for each in promise.set_aside if each not in same and set(each.watched).isdisjoint(refuted))
    promise = replace(promise, refuted=refuted, set_aside=kept, withdrawn_in=promise.version + 1)
    return _change(promise, calibration=None, watched=())


def _change(promise: Promise, **evidence: Any) -> Promise:
    return replace(promise, evidence=replace(promise.evidence, **evidence))


def _commonest(audits: Sequence[Audit]) -> Setup:
    return Counter(each.setup for each in reversed(audits)).most_common(1)[0][0]


def _restart_cause(whose: str, names: Sequence[str]) -> str:
    listing = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"{whose} {listing} changed, so the collecting began again. The earlier labels return if that is undone."
