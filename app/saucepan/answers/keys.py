"""The form of an answer's key: its value, and after a tab its unit."""

import hashlib

from saucepan.answers.values import Identity

MAX_KEY_CHARS = 40
# Marks a longer value, of which only a digest is kept.
DIGEST = "#"
# Marks a formula whose value is a rational. Two of those are equal only if their keys are.
RATIONAL = "="
_BEFORE_UNIT = "\t"


def key_for(identity: Identity) -> str:
    value = identity.key
    if len(value) > MAX_KEY_CHARS or _BEFORE_UNIT in value:
        mark = RATIONAL if value.startswith(RATIONAL) else DIGEST
        value = mark + hashlib.blake2b(value.encode(errors="surrogatepass"), digest_size=20).hexdigest()
    return f"{value}{_BEFORE_UNIT}{identity.unit}" if identity.unit else value


def value_of(key: str) -> str:
    return key.partition(_BEFORE_UNIT)[0]


def unit_of(key: str) -> str:
    return key.partition(_BEFORE_UNIT)[2]
