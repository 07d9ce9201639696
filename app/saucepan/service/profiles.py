"""Reading and adding profiles."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from saucepan.answers.matching import PairJudge
from saucepan.core.profiles import Profile
from saucepan.core.settings import DEFAULT_PROFILE, SessionOptions, Settings, check, merge
from saucepan.errors import NotFound, PreconditionFailed, invalid
from saucepan.formats.decoding import convert
from saucepan.inputs.schemas import check_metadata
from saucepan.service.promises.fitting import can_fit
from saucepan.steps import check_available
from saucepan.store import Store

# What `default` is until its first version is put.
BUILT_IN = Profile(name=DEFAULT_PROFILE, version=0)


async def stored_profile(store: Store, tenant: str, name: str, version: int | None = None) -> Profile:
    if profile := await store.profile(tenant, name, version):
        return profile
    if name == DEFAULT_PROFILE and not version:
        return BUILT_IN
    raise NotFound(f"there is no {f'version {version} of ' if version is not None else ''}profile {name}")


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
    def __init__(self, store: Store, judge: PairJudge | None = None) -> None:
        self._store = store
        self._judge = judge

    async def get(self, tenant: str, name: str, version: int | None = None) -> Profile:
        return await stored_profile(self._store, tenant, name, version)

    async def latest(self, tenant: str) -> list[Profile]:
        profiles = await self._store.profiles(tenant)
        return profiles if any(each.name == DEFAULT_PROFILE for each in profiles) else [BUILT_IN, *profiles]

    async def add(self, tenant: str, name: str, profile: Profile) -> Profile:
        check_metadata(profile, at="")
        settings = merge(profile)
        check(settings, calibrated=profile.calibration is not None, at="")
        check_available(settings, self._judge, at="")
        _check_target(settings)
        profile = replace(profile, name=UNSET, version=UNSET, created_at=datetime.now(UTC))
        return replace(profile, name=name, version=await self._store.add_profile(tenant, name, profile))

    async def update(
        self, tenant: str, name: str, patch: Mapping[str, Any], if_match: Collection[str] | None = None
    ) -> Profile:
        """Store the latest version with the patch applied, unless that changes nothing."""
        latest = await self.get(tenant, name)
        if if_match is not None and etag(latest) not in if_match:
            raise PreconditionFailed(f"profile {name} has changed since you read it; read it again first")
        wanted = patched(latest, patch)
        return latest if wanted == latest else await self.add(tenant, name, wanted)

    async def resolve(self, tenant: str, options: SessionOptions) -> tuple[Settings, Profile]:
        """The effective settings of a new session, and the profile that they came from."""
        name, version = options.wanted_profile
        try:
            profile = await self.get(tenant, name, version)
        except NotFound as error:
            field = "settings.profile" if version is None else "settings.profile_version"
            complaint = f"is unknown: {error}; add it with PUT /v1/profiles/{name}"
            raise invalid(field, complaint, code="unknown_profile") from None
        settings = merge(profile, options, profile=name, version=profile.version or 0)
        check_available(settings, self._judge)
        return settings, profile


def _check_target(settings: Settings) -> None:
    if settings.target_error is None:
        return
    if not settings.audit_rate:
        raise invalid("target_error", "needs an audit_rate above 0, such as 0.1: only audited sessions certify a gate")
    if not can_fit():
        complaint = 'needs the extra `analysis`, which this service lacks: install "saucepan[analysis]" and restart it'
        raise invalid("target_error", complaint, code="analysis_not_installed")
