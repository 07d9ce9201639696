"""A session's effective settings, as far as this client can learn and understand them."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from saucepan.client import paths
from saucepan.client.endpoint import Operation
from saucepan.core.calibration import Calibration
from saucepan.core.profiles import Profile
from saucepan.core.settings import (
    ReadingOptions,
    SessionOptions,
    Settings,
    as_options,
    merge,
    named,
)
from saucepan.core.views import SessionSettings
from saucepan.errors import Conflict, NotFound, invalid

logger = logging.getLogger("saucepan.client")

S = TypeVar("S", bound=Struct)


class FetchedProfile(NamedTuple):
    """A profile without the fields named in `unknown`, whose values only a newer client understands."""

    profile: Profile
    unknown: frozenset[str] = frozenset()


class KnownSettings(Struct, frozen=True):
    """What the client needs to reduce and judge a session's rounds.

    `pinned` is sent with each round, so that the service refuses one that was read under other settings than the
    session's. `unknown` names the values that this client does not understand, for which `settings` has defaults.
    """

    settings: Settings
    calibration: Calibration | None
    pinned: SessionOptions
    unknown: frozenset[str] = frozenset()

    @classmethod
    def for_stored_session(cls, stored: Settings, fetched: FetchedProfile, options: SessionOptions) -> Self:
        check_question(options, stored.question)
        settings, unknown = _convert_known_fields(msgspec.to_builtins(stored), Settings)
        unknown |= fetched.unknown & {"calibration"}
        # The caller's own options stay on top, so that the service can refuse any that differ.
        pinned = replace(as_options(stored), **named(options))
        return cls(settings, fetched.profile.calibration, pinned, unknown)

    @property
    def reading(self) -> ReadingOptions:
        return self.settings.reading

    @property
    def can_read(self) -> bool:
        """False if only the service can read this session's responses."""
        return self.unknown.isdisjoint(ReadingOptions.__struct_fields__)


class Profiles:
    """Fetches profiles, and remembers each as it was last seen for use in an outage."""

    def __init__(self) -> None:
        self._last_seen: dict[tuple[str, int | None], FetchedProfile] = {}

    async def fetch(self, name: str, version: int | None, operation: Operation) -> FetchedProfile:
        path = paths.profile(name)
        try:
            document = await operation.call("GET", path, dict, params={"version": version}, expect={"name": name})
        except NotFound as error:
            if error.code != NotFound.code:
                raise
            raise invalid("settings.profile", f"is unknown: {error}", code="unknown_profile") from None
        fetched = FetchedProfile(*_convert_known_fields(document, Profile))
        if fetched.unknown and fetched != self._last_seen.get((name, version)):
            names = ", ".join(sorted(fetched.unknown))
            logger.warning("this client is too old to apply the %s of the profile %s; upgrade it", names, name)
        self._last_seen[name, version] = fetched
        latest = self._last_seen.get((name, None))
        if latest is None or (latest.profile.version or 0) < (fetched.profile.version or 0):
            self._last_seen[name, None] = fetched
        return fetched

    async def for_new_session(self, options: SessionOptions, operation: Operation) -> KnownSettings:
        """Return the settings that a session would have if it began now with these options."""
        profile, unknown = await self.fetch(*options.wanted_profile, operation)
        version = profile.version or 0
        settings = merge(profile, options, profile=options.wanted_profile[0], version=version)
        pinned = replace(options, profile_version=version)
        return KnownSettings(settings, profile.calibration, pinned, unknown.difference(named(options)))

    def guess(self, options: SessionOptions) -> KnownSettings:
        """Return settings to read answers and count rounds by. The profile may have changed, so they pass no gate."""
        settings = merge(self._last_seen.get(options.wanted_profile, FetchedProfile(Profile())).profile, options)
        if options.max_rounds is UNSET:
            settings = replace(settings, max_rounds=max(settings.min_rounds, settings.max_rounds))
        if settings.is_panel != bool(settings.agents):
            # The other of the two settings is in a profile that has not been seen.
            settings = replace(settings, protocol="panel" if settings.agents else "debate")
        return KnownSettings(settings, None, options)


async def fetch_settings(id: str, operation: Operation) -> Settings:
    return (await operation.call("GET", f"{paths.session(id)}/settings", SessionSettings)).settings


def check_question(options: SessionOptions, stored: str | None) -> None:
    """Raise `Conflict` if `options` name a question, and the session with this id is not about it."""
    if options.question not in (UNSET, None, stored):
        raise Conflict(
            "settings.question differs from that of the session with this id; use a new session id",
            code="settings_conflict",
            pointer="/settings/question",
        )


def _convert_known_fields(document: Mapping[str, Any], kind: type[S]) -> tuple[S, frozenset[str]]:
    """Convert the fields that `kind` has, and name those whose values it does not accept."""
    fields = {name: value for name, value in document.items() if name in kind.__struct_fields__}
    if (converted := _try_to_convert(fields, kind)) is not None:
        return converted, frozenset()
    unknown = frozenset(name for name, value in fields.items() if _try_to_convert({name: value}, kind) is None)
    return msgspec.convert({name: fields[name] for name in fields.keys() - unknown}, kind), unknown


def _try_to_convert(fields: Mapping[str, Any], kind: type[S]) -> S | None:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError:
        return None
