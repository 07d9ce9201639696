"""Signing in and out.

The cookie holds an expiry and a random id, signed with the key's digest, and never the key. So it is no use against the
API, any worker can check it, and it stops working when the key is withdrawn. Signing out lists its id in the store.
"""

import hmac
import secrets
import time
from typing import NamedTuple

from msgspec import Struct

from saucepan.api.access import ANYONE, Access, Caller
from saucepan.store import Store
from saucepan.store.updates import StateKey

SIGN_IN_SECONDS = 12 * 3600
MAX_SIGNED_OUT = 200


class _SignIn(NamedTuple):
    key: bytes
    expires: int
    id: str


class _SignedOut(Struct, frozen=True):
    """One key's cookies that were signed out and have not yet expired."""

    expiries: dict[str, int] = {}
    # Cookies that expire by this time are all refused. It advances when the list is full.
    all_until: int = 0


def new_cookie(key: bytes) -> str:
    """Return the cookie for a key's digest."""
    content = f"{int(time.time()) + SIGN_IN_SECONDS}.{secrets.token_hex(8)}"
    return f"{content}.{_sign(key, content)}"


async def find_caller(access: Access, store: Store, cookie: str) -> Caller | None:
    """Return the caller that a cookie stands for, or None if it is not valid."""
    if not access.keys:
        return ANYONE
    if (sign_in := _verify(access, cookie)) is None:
        return None
    signed_out = await _signed_out(access, store, sign_in.key).get()
    if sign_in.id in signed_out.expiries or sign_in.expires <= signed_out.all_until:
        return None
    return access.keys[sign_in.key]


async def sign_out(access: Access, store: Store, cookie: str) -> None:
    """Make every worker refuse this cookie, and any copy of it."""
    if (sign_in := _verify(access, cookie)) is None:
        return

    async def add(signed_out: _SignedOut) -> _SignedOut:
        expiries = {id: expires for id, expires in signed_out.expiries.items() if expires > time.time()}
        expiries[sign_in.id], all_until = sign_in.expires, signed_out.all_until
        if len(expiries) > MAX_SIGNED_OUT:
            all_until = max(all_until, expiries.pop(min(expiries, key=expiries.__getitem__)))
        return _SignedOut(expiries, all_until)

    await _signed_out(access, store, sign_in.key).update(add)


def _verify(access: Access, cookie: str) -> _SignIn | None:
    content, _, signature = cookie.rpartition(".")
    sent = signature.encode(errors="replace")
    if not (keys := [key for key in access.keys if hmac.compare_digest(_sign(key, content).encode(), sent)]):
        return None
    expires, _, id = content.partition(".")
    return _SignIn(keys[0], int(expires), id) if int(expires) > time.time() else None


def _signed_out(access: Access, store: Store, key: bytes) -> StateKey[_SignedOut]:
    # Each key has its own record, so that its holders cannot fill the list and sign out those of another key.
    return StateKey(store, access.keys[key].tenant, f"console.signed-out.{key[:3].hex()}", _SignedOut, _SignedOut())


def _sign(key: bytes, content: str) -> str:
    return hmac.new(key, f"console {content}".encode(errors="replace"), "sha256").hexdigest()
