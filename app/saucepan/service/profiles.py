"""Reading and adding profiles."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from saucepan.answers.matching import PairJudge
from saucepan.certify.promises import has_promise
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import Promise
from saucepan.core.promise.sessions import begin_session
from saucepan.core.records import Session
from saucepan.core.settings import DEFAULT_PROFILE, SessionOptions, check, merge
from saucepan.errors import NotFound, PreconditionFailed, invalid
from saucepan.formats.decoding import convert
from saucepan.inputs.schemas import check_metadata
from saucepan.service.promises.profile_keeper import can_fit
from saucepan.service.promises.states import Promises
from saucepan.steps import check_available
from saucepan.store import Store

# What `default` is until its first version is put.
BUILT_IN = Profile(name=DEFAULT_PROFILE, version=0)


def etag(profile: Profile) -> str:
    """Return the tag of a stored version, with its quotes."""
    return f'"{profile.version or 0}"'


def patched(profile: Profile, patch: Mapping[str, Any]) -> Profile:
    """Return the profile with a JSON Merge Patch (RFC 7396) applied. A `calibration` is replaced as a whole."""
    for name in patch.keys() - Profile.__struct_fields__:
        raise invalid(name[:100], "is not a setting of a profile")
    document = msgspec.to_builtins(replace(profile, calibration=None))
    document = _merge_patch(document, {name: value for name, value in patch.items() if name != "calibration"})
    return convert(document | {"calibration": patch.get("calibration", profile.calibration)}, Profile)


def _merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, Mapping):
        return patch
    merged = dict(target) if isinstance(target, Mapping) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = _merge_patch(merged.get(name), value)
    return merged


class Profiles:
    def __init__(self, store: Store, promises: Promises, judge: PairJudge | None) -> None:
        self._store = store
        self._promises = promises
        self._judge = judge
        # The tenants that this worker has seen a stored `default` of. The built-in one must never replace it unnoticed.
        self._own_default: set[str] = set()

    async def get(self, tenant: str, name: str, version: int | None = None) -> Profile:
        if profile := await self._store.profile(tenant, name, version):
            return self._seen(tenant, profile)
        if name != DEFAULT_PROFILE or version:
            raise NotFound(f"there is no {f'version {version} of ' if version is not None else ''}profile {name}")
        if version is None and tenant in self._own_default:
            raise NotFound(f"the store has lost the profile {name}")
        return BUILT_IN

    async def latest(self, tenant: str) -> list[Profile]:
        profiles = [self._seen(tenant, profile) for profile in await self._store.profiles(tenant)]
        return profiles if tenant in self._own_default else [BUILT_IN, *profiles]

    async def add(self, tenant: str, name: str, profile: Profile) -> Profile:
        """Store the next version. Under a `target_error` it is stored with the certificate in force, and no other."""
        self.check(profile)

        async def change(promise: Promise, latest: Profile) -> tuple[Promise, Profile]:
            return promise, profile

        return self._seen(tenant, (await self._promises.update(tenant, name, change))[1])

    async def update(
        self, tenant: str, name: str, patch: Mapping[str, Any], if_match: Collection[str] | None = None
    ) -> Profile:
        """Store the latest version with the patch applied, unless that changes nothing."""
        await self.get(tenant, name)

        async def change(promise: Promise, latest: Profile) -> tuple[Promise, Profile | None]:
            if if_match is not None and etag(latest) not in if_match:
                raise PreconditionFailed(f"profile {name} has changed since you read it; read it again first")
            if (wanted := patched(latest, patch)) == latest:
                return promise, None
            self.check(wanted)
            return promise, wanted

        return self._seen(tenant, (await self._promises.update(tenant, name, change))[1])

    async def begin_session(self, tenant: str, id: str, options: SessionOptions) -> Session:
        """Return a new session under the profile that it names, and under that profile's promise."""
        name, version = options.wanted_profile
        try:
            latest = await self.get(tenant, name)
            profile = latest if version in (None, latest.version) else await self.get(tenant, name, version)
        except NotFound as error:
            field = "settings.profile" if version is None else "settings.profile_version"
            complaint = f"is unknown: {error}; add it with PUT /v1/profiles/{name}"
            raise invalid(field, complaint, code="unknown_profile") from None
        promise = await self._promises.get(tenant, name) if has_promise(latest) or has_promise(profile) else None
        settings = merge(profile, options, profile=name, version=profile.version or 0)
        check_available(settings, self._judge)
        return begin_session(id, settings, profile, promise, datetime.now(UTC))

    def check(self, profile: Profile) -> None:
        """Raise `Invalid` unless this service could store and run the profile."""
        check_metadata(profile, at="")
        settings = merge(profile)
        check(settings, calibrated=profile.calibration is not None, at="")
        check_available(settings, self._judge, at="")
        if settings.target_error is None:
            return
        if profile.audit_rate == 0 and not (profile.calibration and profile.calibration.certificate):
            raise invalid("target_error", "needs audits to certify a gate: leave audit_rate out, or set it above 0")
        if not can_fit():
            complaint = (
                'needs the extra `analysis`, which this service lacks: install "saucepan[analysis]" and restart it'
            )
            raise invalid("target_error", complaint, code="analysis_not_installed")

    def _seen(self, tenant: str, profile: Profile) -> Profile:
        if profile.name == DEFAULT_PROFILE and profile.version:
            self._own_default.add(tenant)
        return profile
