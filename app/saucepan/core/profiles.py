"""Profiles: named, versioned settings with perhaps a calibration."""

from datetime import datetime

from msgspec import UNSET, Struct, UnsetType

from saucepan.core.calibration import Calibration
from saucepan.core.settings import ProfileOptions


class Profile(ProfileOptions, frozen=True, omit_defaults=True):
    """Settings and perhaps a calibration. The service fills in `name`, `version` and `created_at`."""

    calibration: Calibration | None = None
    name: str | UnsetType = UNSET
    version: int | UnsetType = UNSET
    created_at: datetime | UnsetType = UNSET


class ProfileList(Struct, frozen=True):
    profiles: tuple[Profile, ...]
