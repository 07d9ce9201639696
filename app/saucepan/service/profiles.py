"""Reading and adding profiles."""

from datetime import UTC, datetime

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.answers.matching import PairJudge
from saucepan.core.profiles import Profile
from saucepan.core.settings import DEFAULT_PROFILE, SessionOptions, Settings, check, merge
from saucepan.errors import NotFound, invalid
from saucepan.inputs.schemas import check_metadata
from saucepan.service.promises.fitting import can_fit
from saucepan.steps import check_available
from saucepan.store import Store

# What `default` is until its first version is put.
BUILT_IN = Profile(name=DEFAULT_PROFILE, version=0)


class Profiles:
    def __init__(self, store: Store, judge: PairJudge | None = None) -> None:
        self._store = store
        self._judge = judge

    async def get(self, tenant: str, name: str, version: int | None = None) -> Profile:
        if profile := await self._store.profile(tenant, name, version):
            return profile
        if name == DEFAULT_PROFILE and not version:
            return BUILT_IN
        raise NotFound(f"there is no {f'version {version} of ' if version is not None else ''}profile {name}")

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
