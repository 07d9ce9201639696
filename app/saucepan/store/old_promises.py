"""The migration of the promises that format 2 stored. Rewriting the sessions then gives their audits."""

import zlib
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from saucepan.core.calibration import Calibration
from saucepan.core.digests import digest
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import Audit
from saucepan.core.promise.records import Evidence, Progress, Promise, Tested, Watch
from saucepan.core.promise.setups import Fingerprint, Setup, setting_text
from saucepan.core.settings import Settings, merge
from saucepan.store.base import Store
from saucepan.store.updates import promise_key

# The settings of an `_OldSetup`, in their order.
_SETUP_SETTINGS = """answer_kind answer_fields answer_pattern tolerance non_answers matcher answer_options protocol
    filter top_k assumed_entropy min_rounds max_rounds"""


class _OldSetup(Struct, array_like=True):
    settings: tuple[str, ...]
    models: frozenset[str]
    team_size: int
    entropy_sources: frozenset[str]
    incomplete: bool = False

    def converted(self) -> Setup:
        settings = _fingerprint(dict(zip(_SETUP_SETTINGS.split(), self.settings, strict=True)))
        models, sources = tuple(sorted(self.models)), tuple(sorted(self.entropy_sources))
        return Setup(settings, models, self.team_size, sources, self.incomplete)


class _OldAudit(Struct, array_like=True):
    """An audited session that had no label. Only these records remain of those that expired."""

    id: str
    created_at: datetime
    expires_at: datetime
    version: int
    setup: _OldSetup
    finished: bool
    uncalibrated: bool = False
    accepted_round: int | None = None


class _OldPromise(Struct):
    state: str = "none"
    version: int = 0
    automatic: bool = False
    target_error: float | None = None
    settings: dict[str, str] = {}
    own_gate: dict[str, float | None] = {}
    since: datetime | None = None
    setup: _OldSetup | None = None
    cause: str = ""
    checkpoint: int = 0
    progress: Progress = Progress()
    calibration: Calibration | None = None
    certified_version: int | None = None
    watch: Watch = Watch()
    withdrawn: tuple[str, ...] = ()
    withdrawn_through: int = -1


async def migrate_promises(store: Store, tenant: str) -> None:
    """Store each profile's promise in the current form, unless that has been done."""
    for profile in await store.profiles(tenant):
        name = profile.name or ""
        key = promise_key(store, tenant, name)
        if (await key.load())[1]:
            continue
        record = await store.get_state(tenant, f"promise/{name}")
        old = msgspec.json.decode(record, type=_OldPromise) if record else _OldPromise()
        if record := await store.get_state(tenant, f"promise-unlabelled/{name}"):
            audits = msgspec.msgpack.decode(zlib.decompress(record), type=list[_OldAudit])
            await store.put_audits(tenant, {each.id: _audit(each, name, old) for each in audits})
        await key.compare_and_set(None, _promise(old, profile))


def _promise(old: _OldPromise, latest: Profile) -> Promise:
    since, retention = old.since, merge(latest).retention
    if not old.automatic:
        # Of older sessions only the labelled ones are still stored, and those are no fair sample.
        complete_since = datetime.now(UTC) - timedelta(max(retention.days, retention.review_days))
        since = max(since or complete_since, complete_since)
    evidence = Evidence(
        _fingerprint(old.settings),
        old.setup.converted() if old.setup else None,
        since,
        progress=old.progress,
        tested=Tested(old.checkpoint),
        broken=old.state == "broken",
        cause=old.cause,
        calibration=old.calibration,
        issued=old.automatic,
        certified_version=old.certified_version,
        watched=(digest(old.calibration),) if old.calibration else (),
        watch=old.watch,
    )
    return Promise(
        # The last version is applied again, which fills in the fields that come from it.
        version=max(old.version - 1, 0),
        is_behind=True,
        automatic=old.automatic,
        target_error=old.target_error,
        own_gate=old.own_gate,
        evidence=evidence,
        refuted=old.withdrawn,
        withdrawn_in=old.withdrawn_through + 1,
    )


def _audit(old: _OldAudit, profile: str, promise: _OldPromise) -> Audit:
    id = digest(old.id)
    audit = Audit(id, profile, old.created_at, old.expires_at, old.setup.converted(), group=id)
    if old.accepted_round and promise.calibration and old.version >= (promise.certified_version or 0):
        return replace(audit, certificate=digest(promise.calibration), calibrated=True, accepted="unknown")
    return audit


def _fingerprint(texts: dict[str, str]) -> Fingerprint:
    def is_default(name: str) -> bool:
        return texts[name] == setting_text(name, getattr(Settings(), name))

    return tuple((name, texts[name]) for name in sorted(texts) if not is_default(name))
