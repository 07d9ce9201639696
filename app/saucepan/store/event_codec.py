"""The stored form of the feed's entries, and the ids and cursors that callers see."""

import base64
import hashlib
from collections.abc import Sequence

import msgspec

from saucepan.core.feed import FeedEntry
from saucepan.errors import Gone, Invalid
from saucepan.store.base import StoredEvent

pack_entry = msgspec.msgpack.Encoder().encode
_unpack_entry = msgspec.msgpack.Decoder(FeedEntry).decode
_CHECKSUM_BYTES = 4


def unpack_event(tenant: str, handle: str, record: bytes) -> StoredEvent:
    """`handle` says where the store keeps the record. Hashing the record too keeps ids apart between stores."""
    digest = hashlib.blake2b(f"{tenant} {handle} ".encode() + record, digest_size=12)
    return StoredEvent(f"evt_{digest.hexdigest()}", _unpack_entry(record))


def pack_cursor(tenant: str, numbers: Sequence[int]) -> str:
    content = msgspec.msgpack.encode(numbers)
    return base64.urlsafe_b64encode(content + _checksum(tenant, content)).decode().rstrip("=")


def unpack_cursor(tenant: str, cursor: str, length: int) -> list[int]:
    """Return the `length` numbers in a cursor. Raises `Invalid` if it is damaged, or another tenant's or store's."""
    try:
        packed = base64.urlsafe_b64decode(cursor + "==")
        numbers = msgspec.msgpack.decode(packed[:-_CHECKSUM_BYTES], type=list[int])
    except (ValueError, msgspec.DecodeError):
        raise unknown_cursor() from None
    if pack_cursor(tenant, numbers) != cursor or len(numbers) != length or not all(0 <= n < 2**63 for n in numbers):
        raise unknown_cursor()
    return numbers


def unknown_cursor() -> Invalid:
    return Invalid("cursor is not one that this feed gave; send an earlier reply's `next` unchanged, or no cursor")


def trimmed_cursor() -> Gone:
    return Gone("events after this cursor are no longer kept; send no cursor to start from the oldest that is")


def _checksum(tenant: str, content: bytes) -> bytes:
    return hashlib.blake2b(tenant.encode() + content, digest_size=_CHECKSUM_BYTES).digest()
