"""Profiles: named, versioned settings with perhaps a calibration."""

from datetime import datetime

from msgspec import UNSET, Struct, UnsetType

from saucepan.core.calibration import Calibration, comparable
from saucepan.core.settings import CERTIFIED_SETTINGS, ProfileOptions, merge


class Profile(ProfileOptions, frozen=True, omit_defaults=True):
    """Settings and perhaps a calibration. The service fills in `name`, `version` and `created_at`."""

    calibration: Calibration | None = None
    name: str | UnsetType = UNSET
    version: int | UnsetType = UNSET
    created_at: datetime | UnsetType = UNSET


class ProfileList(Struct, frozen=True):
    profiles: tuple[Profile, ...]


def restarting_changes(before: Profile, after: Profile) -> list[str]:
    """Return the names of the changed settings that make a promise start collecting labels again."""
    old, new = merge(before), merge(after)
    names = (*CERTIFIED_SETTINGS, "team_size")
    return [name for name in names if comparable(getattr(old, name)) != comparable(getattr(new, name))]
