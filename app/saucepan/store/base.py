"""The interface that every store meets."""

import itertools
from datetime import UTC, datetime, timedelta
from typing import Protocol

from msgspec import Struct

from saucepan.core.limits import MAX_PROFILES
from saucepan.core.profiles import Profile
from saucepan.core.records import Session
from saucepan.errors import Invalid
from saucepan.verdict import Action

# No call takes longer than this, which leaves time to find a primary and still answer within 3 s.
TIMEOUT_SECONDS = 2.0
POSITION_PATTERN = r"^[0-9a-f]{15}-[A-Za-z0-9._:-]{1,128}$"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ACTIONS: tuple[Action, ...] = ("continue", "stop", "escalate")


class Stored(Struct, frozen=True):
    """A session as it was loaded. `revision` changes with every write."""

    session: Session
    revision: bytes
    record: bytes


class Query(Struct, frozen=True):
    """Which sessions to list. `review` keeps those escalated or audited that have no outcome."""

    action: Action | None = None
    profile: str | None = None
    labelled: bool | None = None
    audited: bool | None = None
    since: datetime | None = None
    review: bool = False

    def states(self) -> list[str]:
        """The values of `state` that match."""
        return [
            _state(action, labelled, audited)
            for action, labelled, audited in itertools.product(_ACTIONS, (False, True), (False, True))
            if self.action in (None, action)
            and self.labelled in (None, labelled)
            and self.audited in (None, audited)
            and (not self.review or (not labelled and (audited or action == "escalate")))
        ]

    def earliest(self) -> str:
        """No position that matches sorts before this."""
        return _stamp(self.since or _EPOCH)


class Store(Protocol):
    """Every method either answers or raises `Unavailable` within TIMEOUT_SECONDS.

    A write that raised may still have been applied, and is never sent twice.
    """

    async def load(self, tenant: str, id: str) -> Stored | None: ...

    async def save(self, tenant: str, session: Session, previous: Stored | None) -> bool:
        """Write the session and its indexes in one step. False if what is stored is no longer `previous`."""

    async def confirm(self, tenant: str, stored: Stored) -> bool:
        """Make what was loaded as durable as a write would be. False if it has changed since."""

    async def delete(self, tenant: str, stored: Stored) -> bool:
        """False if it has changed since it was loaded."""

    async def page(self, tenant: str, query: Query, before: str | None, limit: int) -> list[Session]:
        """The newest `limit` matches whose `position` sorts before `before`."""

    async def add_profile(self, tenant: str, name: str, profile: Profile) -> int:
        """Store the next version, and return its number."""

    async def profile(self, tenant: str, name: str, version: int | None) -> Profile | None:
        """That version, or the latest."""

    async def profiles(self, tenant: str) -> list[Profile]:
        """The latest version of each, by name."""

    async def ping(self) -> None: ...

    async def concerns(self) -> list[str]:
        """What an operator should know about how the store is set up."""

    async def close(self) -> None: ...


def state(session: Session) -> str:
    """A session has one of twelve states, so that any filter is a union of whole indexes."""
    return _state(session.decided_action, session.outcome is not None, session.audited)


def position(session: Session) -> str:
    """Sorts by age, and is the cursor of a listing."""
    return f"{_stamp(session.created_at)}-{session.id}"


def too_many_profiles() -> Invalid:
    return Invalid(
        f"a tenant may have {MAX_PROFILES} profiles; add a version to one that exists",
        code="too_many_profiles",
    )


def _state(action: Action, labelled: bool, audited: bool) -> str:
    return f"{action[0]}{labelled:d}{audited:d}"


def _stamp(time: datetime) -> str:
    return f"{max((time - _EPOCH) // timedelta(microseconds=1), 0):015x}"
