"""Hashes: names for values that must be compared but not kept, and random choices that repeat in every run."""

import functools
import hashlib
import re

import msgspec

FITTING_SHARE = 0.3

_OPTION_ID = re.compile(r"[A-Za-z]|#[0-9a-f]{16}")


def hash_fraction(purpose: str, name: str) -> float:
    """Return a number in [0, 1) that depends on `name` alone, and is independent between purposes."""
    return int.from_bytes(hashlib.sha256(f"{purpose}:{name}".encode()).digest()[:6]) / 2**48


def is_for_fitting(group: str) -> bool:
    """Return the same for a group in every run, so that `tune` and earlier fits never see the testing part."""
    return hash_fraction("split", group) < FITTING_SHARE


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


def option_ids(options: tuple[str, ...] | dict[str, str] | None) -> tuple[str, ...] | dict[str, str] | None:
    """Return `answer_options` with an `option_id` in place of each wording."""
    if isinstance(options, dict):
        return {letter: option_id(wording) for letter, wording in options.items()}
    return tuple(map(option_id, options)) if options else None


@functools.lru_cache(1024)
def option_id(key: str) -> str:
    """Return a name for an option's vote that has none of its wording. A letter, or such a name, stays as it is."""
    return key if _OPTION_ID.fullmatch(key) else f"#{digest(key)}"
