"""Reading and replacing the small records that the console keeps in the store, where every worker sees them."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from saucepan.store import Store

T = TypeVar("T")


@dataclass(frozen=True)
class StateRecord(Generic[T]):
    """A record as it was read."""

    store: Store
    tenant: str
    name: str
    stored: bytes | None
    value: T

    async def replace(self, value: T) -> bool:
        """Store `value`. Return False, and store nothing, if the record has changed since it was read."""
        return await self.store.put_state(self.tenant, self.name, msgspec.json.encode(value), self.stored)


async def read_record(store: Store, tenant: str, name: str, kind: type[T]) -> StateRecord[T]:
    """Read a record as the msgspec type `kind`. One that was never written is read as an empty JSON object."""
    stored = await store.get_state(tenant, name)
    return StateRecord(store, tenant, name, stored, msgspec.json.decode(stored or b"{}", type=kind))
