"""A session's setup: the models, team and settings that a certificate holds for."""

import functools
from collections.abc import Collection

from msgspec import Struct

from saucepan.core.advice import traffic
from saucepan.core.calibration import comparable
from saucepan.core.digests import digest
from saucepan.core.records import Session
from saucepan.core.session import scored_rounds
from saucepan.core.settings import CERTIFIED_SETTINGS, Settings

# The name and a short text of each setting that is not at its default, so that adding a setting changes no fingerprint.
Fingerprint = tuple[tuple[str, str], ...]

_DEFAULTS = Settings()


class Setup(Struct, frozen=True, array_like=True):
    """`models` and `entropy_sources` are sorted. `incomplete` is as in `Traffic`."""

    settings: Fingerprint
    models: tuple[str, ...]
    team_size: int
    entropy_sources: tuple[str, ...]
    incomplete: bool = False

    def differences(self, session: "Setup") -> list[str]:
        """Return the names of what keeps a session's setup from counting as this one."""
        names = changed_names(self.settings, session.settings)
        if not (set(session.models) <= set(self.models) if session.incomplete else session.models == self.models):
            names.append("models")
        if session.team_size != self.team_size:
            names.append("team size")
        if not set(session.entropy_sources) <= set(self.entropy_sources) and not session.incomplete:
            names.append("entropy source")
        return names

    def covers(self, session: "Setup") -> bool:
        return session == self or not self.differences(session)


def setup_of(session: Session) -> Setup:
    """Return the setup of a debate's first round, or of a panel's members."""
    settings, first = session.settings, scored_rounds(session, len(session.rounds))[0]
    texts = dict(fingerprint(settings, CERTIFIED_SETTINGS))
    if isinstance(settings.answer_options, dict):
        texts["answer_options"] = "lettered"  # Their wording belongs to the question.
    seen = traffic([first])
    models, sources = tuple(sorted(seen.models)), tuple(sorted(seen.entropy_sources))
    return Setup(tuple(texts.items()), models, first.tally.team_size, sources, seen.incomplete)


def fingerprint(settings: Settings, names: Collection[str] = (*CERTIFIED_SETTINGS, "team_size")) -> Fingerprint:
    """Return the fingerprint of some settings. By default they are those of a profile that a certificate depends on."""
    values = ((name, comparable(getattr(settings, name))) for name in sorted(names))
    return tuple((name, setting_text(name, value)) for name, value in values if value != getattr(_DEFAULTS, name))


def changed_names(before: Fingerprint, after: Fingerprint) -> list[str]:
    return sorted({name for name, _ in set(before) ^ set(after)})


@functools.lru_cache(64)
def setting_text(name: str, value: object) -> str:
    is_long = isinstance(value, tuple | Struct) or name == "answer_pattern"
    return digest(value) if is_long else str(value)
