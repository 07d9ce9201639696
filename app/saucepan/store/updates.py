"""Changing a stored value while other workers may change it too: load, change, compare and set, and retry."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import msgspec

from saucepan.core.promise.records import Promise
from saucepan.errors import Unavailable
from saucepan.store.base import StateWrite, Store

T = TypeVar("T")

# Every lost race means that another write succeeded, so only a flood of writes to one key reaches this.
MAX_ATTEMPTS = 200


async def until_stored(attempt: Callable[[], Awaitable[T | None]]) -> T:
    """Repeat an attempt to load, change and store a value, which returns None if another write came between."""
    for _ in range(MAX_ATTEMPTS):
        if (result := await attempt()) is not None:
            return result
    raise Unavailable("too many requests are changing the same thing at once; try again", code="busy")


@dataclass(frozen=True)
class StateKey(Generic[T]):
    """A state record that holds the msgspec type `kind` as JSON. It reads as `default` until it is first written."""

    store: Store
    tenant: str
    name: str
    kind: type[T]
    default: T

    async def get(self) -> T:
        return (await self.load())[0]

    async def update(self, change: Callable[[T], Awaitable[T | StateWrite[T]]]) -> T:
        """Store and return what `change` makes of the value. If another write came between, call it with the newer one.

        An equal value is not written. An exception from `change` ends the update with nothing stored.
        """

        async def attempt() -> T | None:
            value, version = await self.load()
            return await self.compare_and_set(version, await change(value))

        return await until_stored(attempt)

    async def load(self) -> tuple[T, bytes | None]:
        record = await self.store.get_state(self.tenant, self.name)
        return _decode(record, cast(type, self.kind)) if record else self.default, record

    async def compare_and_set(self, version: bytes | None, new: T | StateWrite[T]) -> T | None:
        write = new if isinstance(new, StateWrite) else StateWrite(new)
        record = msgspec.json.encode(write.value)
        encoded = StateWrite(record, write.events, write.profile)
        unchanged = record == (version or msgspec.json.encode(self.default)) and not (write.events or write.profile)
        stored = unchanged or await self.store.put_state(self.tenant, self.name, encoded, version)
        return write.value if stored else None


@functools.lru_cache(64)
def _decode(record: bytes, kind: type) -> Any:
    """A promise is read for every round under its certificate, and seldom changes. The values are frozen."""
    return msgspec.json.decode(record, type=kind)


def promise_key(store: Store, tenant: str, profile: str) -> StateKey[Promise]:
    return StateKey(store, tenant, f"promise-state/{profile}", Promise, Promise())
