"""The sign-in cookie.

It holds an expiry signed with the key's digest, and never the key. So it is no use against the API, any worker can
check it, and it stops working when the key is withdrawn.
"""

import hmac
import time

from fastapi import Request, Response

from saucepan.api.access import ANYONE, Caller
from saucepan.api.dependencies import resources

SIGN_IN = "saucepan"
SIGN_IN_SECONDS = 12 * 3600


def signed_in_caller(request: Request) -> Caller | None:
    """Return the caller that the request's cookie stands for, or None if it has no valid one."""
    if not (keys := resources(request).access.keys):
        return ANYONE
    expires, _, signature = request.cookies.get(SIGN_IN, "").partition(".")
    sent = signature.encode(errors="replace")
    callers = [keys[key] for key in keys if hmac.compare_digest(_sign(key, expires).encode(), sent)]
    return callers[0] if callers and int(expires) > time.time() else None


def sign_in(request: Request, response: Response, key: bytes) -> None:
    expires = str(int(time.time()) + SIGN_IN_SECONDS)
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    value = f"{expires}.{_sign(key, expires)}"
    response.set_cookie(SIGN_IN, value, SIGN_IN_SECONDS, secure=secure, httponly=True, samesite="lax")


def _sign(key: bytes, expires: str) -> str:
    return hmac.new(key, f"console {expires}".encode(errors="replace"), "sha256").hexdigest()
