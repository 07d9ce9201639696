"""A session's setup: the models, team and settings that a certificate holds for."""

import functools

from msgspec import Struct

from saucepan.core.calibration import comparable
from saucepan.core.digests import digest
from saucepan.core.records import Session
from saucepan.core.session import traffic
from saucepan.core.settings import Settings

# The order in which a stored `Setup` has its settings.
CERTIFIED_SETTINGS = (
    "answer_kind",
    "answer_fields",
    "answer_pattern",
    "tolerance",
    "non_answers",
    "matcher",
    "answer_options",
    "protocol",
    "filter",
    "top_k",
    "assumed_entropy",
    "min_rounds",
    "max_rounds",
)


class Setup(Struct, frozen=True, array_like=True):
    """`settings` has a value for each of CERTIFIED_SETTINGS. `incomplete` is as in `Traffic`."""

    settings: tuple[str, ...]
    models: frozenset[str]
    team_size: int
    entropy_sources: frozenset[str]
    incomplete: bool = False

    def differences(self, session: "Setup") -> list[str]:
        """Return the names of what keeps a session's setup from counting as this one."""
        pairs = zip(CERTIFIED_SETTINGS, self.settings, session.settings, strict=False)
        names = [name for name, own, other in pairs if own != other]
        if not (session.models <= self.models if session.incomplete else session.models == self.models):
            names.append("models")
        if session.team_size != self.team_size:
            names.append("team size")
        if not session.entropy_sources <= self.entropy_sources and not session.incomplete:
            names.append("entropy source")
        return names

    def covers(self, session: "Setup") -> bool:
        return session == self or not self.differences(session)


def setup_of(session: Session) -> Setup:
    """Return the setup of a session's first round."""
    settings, first = session.settings, session.rounds[0]
    # The wording of lettered options belongs to the question.
    lettered = isinstance(settings.answer_options, dict)
    values = (
        "lettered" if lettered and name == "answer_options" else _text(settings, name) for name in CERTIFIED_SETTINGS
    )
    seen = traffic([(first.agents, first.tally)])
    return Setup(tuple(values), seen.models, first.tally.team_size, seen.entropy_sources, seen.incomplete)


def profile_settings(settings: Settings) -> dict[str, str]:
    """Return a short text for each setting of a profile that a certificate depends on."""
    return {name: _text(settings, name) for name in (*CERTIFIED_SETTINGS, "team_size")}


def _text(settings: Settings, name: str) -> str:
    value = comparable(getattr(settings, name))
    is_long = isinstance(value, tuple | Struct) or name == "answer_pattern"
    return _cached_digest(value) if is_long else str(value)


_cached_digest = functools.lru_cache(16)(digest)
