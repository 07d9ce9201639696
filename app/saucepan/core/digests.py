"""Short, stable names for values that must be compared but not kept."""

import functools
import hashlib
import re

import msgspec

_OPTION_ID = re.compile(r"[A-Za-z]|#[0-9a-f]{16}")


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


@functools.lru_cache(1024)
def option_id(key: str) -> str:
    """Return a name for an option's vote that has none of its wording. A letter, or such a name, stays as it is."""
    return key if _OPTION_ID.fullmatch(key) else f"#{digest(key)}"
