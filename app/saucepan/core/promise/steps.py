"""How a promise changes: with a new version of its profile, with labels, and with a checkpoint's result."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.core.calibration import Calibration
from saucepan.core.profiles import Profile
from saucepan.core.promise import checkpoints, watching
from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import Basis, CheckpointResult, Progress, Promise, Watch
from saucepan.core.promise.setups import Setup, digest, profile_settings
from saucepan.core.settings import Settings, merge, named

GATE_SETTINGS = ("min_probability", "min_support", "min_confidence")
# The traffic has changed when this many audited sessions in a row have a setup that is new, or one that is not.
RUN_OF_NEW_SETUP = 10
RUN_OF_KNOWN_SETUP = 30
MAX_WITHDRAWN = 20

NO_PROMISE = Promise(settings=profile_settings(Settings()))


def has_promise(profile: Profile) -> bool:
    return bool(profile.target_error or (profile.calibration and profile.calibration.certificate))


def with_version(promise: Promise, profile: Profile) -> Promise:
    """Return the promise once the profile's next version has been stored."""
    settings, created_at = merge(profile), profile.created_at or None
    digests = profile_settings(settings)
    if changed := [name for name, value in digests.items() if promise.settings.get(name, value) != value]:
        if promise.automatic and settings.target_error:
            promise = _restart(promise, f"The profile's {_listing(changed)} changed, so the collecting began again.")
        promise = replace(promise, since=created_at, setup=None, checkpoint=0)
    promise = replace(promise, version=profile.version or 0, settings=digests)
    certificate = profile.calibration.certificate if profile.calibration else None
    if certificate is None or named(profile, GATE_SETTINGS) != certificate.gate:
        promise = replace(promise, own_gate=named(profile, GATE_SETTINGS))

    if settings.target_error is not None:
        if not promise.automatic and promise.calibration and certificate is None:
            promise = replace(_without_certificate(promise), state="none")
        promise = _with_target(promise, settings, settings.target_error, created_at)
        if certificate is None or certificate.target_error > settings.target_error:
            return promise
    elif certificate is None or certificate.first_override(settings):
        return replace(_without_certificate(promise), state="none", automatic=False, target_error=None, cause="")
    else:
        promise = replace(promise, automatic=False, target_error=certificate.target_error)

    if digest(profile.calibration) in promise.withdrawn:
        promise = replace(promise, withdrawn_through=promise.version)
        return promise if promise.automatic else replace(promise, state="broken", calibration=None)
    if profile.calibration is None or profile.calibration == promise.calibration:
        return promise
    return _hold(promise, profile.calibration, promise.version)


def with_labels(promise: Promise, audits: Sequence[Audit], basis: Basis | None, now: datetime) -> Promise:
    """Return the promise given the profile's audited sessions, which are in the order in which they began."""
    if (target := promise.target_error) is None:
        return promise
    if promise.calibration:
        promise = _watch(promise, audits, basis, target, now)
    if not promise.automatic:
        return promise
    promise = _follow_traffic(promise, audits)
    return replace(promise, progress=checkpoints.progress(promise, audits, target))


def with_result(promise: Promise, result: CheckpointResult) -> Promise:
    """Return the promise after a checkpoint. A new certificate goes into the profile's next version."""
    promise = replace(promise, checkpoint=result.labels, estimate=result.estimate)
    return _hold(promise, result.calibration, promise.version + 1) if result.calibration else promise


def same_test(before: Promise, after: Promise) -> bool:
    """Return whether a checkpoint that began under `before` still applies under `after`."""
    names = ("automatic", "target_error", "restarts", "since", "setup", "checkpoint", "calibration")
    return all(getattr(before, name) == getattr(after, name) for name in names)


def next_version(promise: Promise, profile: Profile) -> Profile | None:
    """Return the latest version with its certificate and gate brought up to date, or None if they are."""
    if not promise.automatic:
        return None
    wanted = profile
    if promise.calibration and (certificate := promise.calibration.certificate):
        wanted = replace(profile, calibration=promise.calibration, **certificate.gate)
    elif profile.calibration and digest(profile.calibration) in promise.withdrawn:
        wanted = replace(profile, calibration=None, **dict.fromkeys(GATE_SETTINGS, UNSET) | promise.own_gate)
    return None if wanted == profile else wanted


def is_news(before: Promise, after: Promise) -> bool:
    """Return whether the change deserves a `promise.changed` event. New counts alone do not."""
    names = ("state", "target_error", "calibration", "restarts")
    return any(getattr(before, name) != getattr(after, name) for name in names)


def _with_target(promise: Promise, settings: Settings, target: float, at: datetime | None) -> Promise:
    if not promise.automatic and at:
        # Of older sessions only the labelled ones are still stored, and those are no fair sample.
        complete_since = at - timedelta(max(settings.retention.days, settings.retention.review_days))
        promise = replace(promise, since=max(promise.since or complete_since, complete_since))
    if promise.target_error != target:
        promise = replace(promise, checkpoint=0, estimate=None)
    certificate = promise.calibration.certificate if promise.calibration else None
    if certificate and certificate.target_error > target:
        cause = "The target_error is now stricter than the certificate, so the collecting began again."
        promise = replace(_without_certificate(promise), state="collecting", cause=cause)
    state = "collecting" if promise.state == "none" else promise.state
    return replace(promise, state=state, automatic=True, target_error=target)


def _watch(promise: Promise, audits: Sequence[Audit], basis: Basis | None, target: float, now: datetime) -> Promise:
    watch = watching.watch(promise, audits, target, now)
    if watch.alarm:
        cause = f"Recent labels showed more error than the {100 * target:g}% that was promised."
        if watch.expired:
            cause += f" Of the accepted answers, {watch.expired:,} expired without a label, and count as wrong."
        return replace(_restart(promise, cause), state="broken", since=now, watch=watch)
    corrected = basis and basis.calibration == digest(promise.calibration) and not watching.still_passes(basis, audits)
    if corrected and promise.automatic:
        cause = "Labels that the certificate rested on were corrected or withdrawn, and no longer support it."
        return replace(_restart(promise, cause), checkpoint=promise.checkpoint, estimate=promise.checkpoint)
    return replace(promise, watch=watch)


def _follow_traffic(promise: Promise, audits: Sequence[Audit]) -> Promise:
    """Start collecting again if the newest sessions all have another setup, or lack an input of the calibration."""
    since = promise.since
    audits = [each for each in audits if not (since and each.created_at < since)]
    # A team that lost an agent does not show the setup, unless no team is ever complete.
    audits = [each for each in audits if not each.setup.incomplete] or audits
    if not audits:
        return promise
    if (setup := promise.setup) is None:
        return replace(promise, setup=_commonest(audits[-RUN_OF_KNOWN_SETUP:]))

    run = next((count for count, each in enumerate(reversed(audits)) if setup.covers(each.setup)), len(audits))
    if run:
        newer, earlier = _commonest(audits[-run:]), audits[:-run]
        known = any(newer.covers(each.setup) for each in earlier)
        # Early on, the first few sessions may have been a trial.
        outnumbered = promise.state == "collecting" and not promise.checkpoint and run > len(earlier)
        if outnumbered or run >= (RUN_OF_KNOWN_SETUP if known else RUN_OF_NEW_SETUP):
            cause = f"The sessions' {_listing(setup.differences(newer))} changed, so the collecting began again."
            return replace(_restart(promise, cause), setup=newer)

    newest = [each for each in audits if setup.covers(each.setup)][-RUN_OF_KNOWN_SETUP:]
    unfit = sum(each.uncalibrated and each.version >= (promise.certified_version or 0) for each in newest)
    if promise.calibration and unfit == RUN_OF_KNOWN_SETUP:
        cause = "The calibration no longer fits the sessions, as their warnings say, so the collecting began again."
        return replace(_restart(promise, cause), since=newest[0].created_at)
    return promise


def _hold(promise: Promise, calibration: Calibration, version: int) -> Promise:
    withdrawn = tuple(each for each in promise.withdrawn if each != digest(calibration))
    held = {"calibration": calibration, "certified_version": version, "watch": Watch(), "withdrawn": withdrawn}
    return replace(promise, state="holding", cause="", **held)


def _restart(promise: Promise, cause: str) -> Promise:
    """Withdraw the certificate, if there is one, and begin again at the first checkpoint."""
    if promise.calibration:
        withdrawn = (*promise.withdrawn, digest(promise.calibration))[-MAX_WITHDRAWN:]
        promise = replace(promise, withdrawn=withdrawn, withdrawn_through=promise.version)
    fresh = {"checkpoint": 0, "estimate": None, "progress": Progress(), "restarts": promise.restarts + 1}
    return replace(_without_certificate(promise), state="collecting", cause=cause, **fresh)


def _without_certificate(promise: Promise) -> Promise:
    return replace(promise, calibration=None, watch=Watch())


def _commonest(audits: Sequence[Audit]) -> Setup:
    return Counter(each.setup for each in reversed(audits)).most_common(1)[0][0]


def _listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
