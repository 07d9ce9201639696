"""Changing a stored value while other workers may change it too: load, change, compare and set, and retry."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

import msgspec

from saucepan.core.feed import FeedEntry
from saucepan.core.promise.records import Promise
from saucepan.errors import Unavailable
from saucepan.store.base import NewProfile, Store

T = TypeVar("T")
Old_co = TypeVar("Old_co", covariant=True)
New_contra = TypeVar("New_contra", contravariant=True)
Result_co = TypeVar("Result_co", covariant=True)

# Every lost race means that another write succeeded, so only a flood of writes to one key reaches this.
MAX_ATTEMPTS = 200


class Key(Protocol[Old_co, New_contra, Result_co]):
    """One value in the store. `StateKey` names a state record, and `service.changes.SessionKey` a session."""

    async def load(self) -> tuple[Old_co, Any]:
        """Return the value and its version."""

    async def compare_and_set(self, version: Any, new: New_contra) -> Result_co | None:
        """Store `new`. Return None, and store nothing, if the key is no longer at that version."""


async def update(
    key: Key[Old_co, New_contra, Result_co], change: Callable[[Old_co], Awaitable[New_contra]]
) -> Result_co:
    """Store what `change` returns for the key's value. If another write came between, call it again with the newer one.

    An exception from `change` ends the update with nothing stored.
    """
    for _ in range(MAX_ATTEMPTS):
        value, version = await key.load()
        if (result := await key.compare_and_set(version, await change(value))) is not None:
            return result
    raise Unavailable("too many requests are changing the same thing at once; try again", code="busy")


@dataclass(frozen=True)
class StateWrite(Generic[T]):
    """A state record's new value, with the events and the profile version to store in the same atomic step."""

    value: T
    events: Sequence[FeedEntry] = ()
    profile: NewProfile | None = None


@dataclass(frozen=True)
class StateKey(Generic[T]):
    """A state record that holds the msgspec type `kind` as JSON. It reads as `default` until it is first written.

    A change returns the new value or a `StateWrite`, and `update` returns the value. An equal value is not written.
    """

    store: Store
    tenant: str
    name: str
    kind: type[T]
    default: T

    async def get(self) -> T:
        return (await self.load())[0]

    async def load(self) -> tuple[T, bytes | None]:
        record = await self.store.get_state(self.tenant, self.name)
        return _decode(record, cast(type, self.kind)) if record else self.default, record

    async def compare_and_set(self, version: bytes | None, new: T | StateWrite[T]) -> T | None:
        write = new if isinstance(new, StateWrite) else StateWrite(new)
        record = msgspec.json.encode(write.value)
        unchanged = record == (version or msgspec.json.encode(self.default)) and not (write.events or write.profile)
        stored = unchanged or await self.store.put_state(
            self.tenant, self.name, record, version, events=write.events, profile=write.profile
        )
        return write.value if stored else None


@functools.lru_cache(64)
def _decode(record: bytes, kind: type) -> Any:
    """A promise is read for every round under its certificate, and seldom changes. The values are frozen."""
    return msgspec.json.decode(record, type=kind)


def promise_key(store: Store, tenant: str, profile: str) -> StateKey[Promise]:
    return StateKey(store, tenant, f"promise-state/{profile}", Promise, Promise())
