"""Who is at the browser, and whether a form came from our own pages.

The cookie holds an expiry signed with the key's digest, and never the key. So it is no use against the API,
any worker can check it, and it ends when the key is withdrawn.
"""

import hmac
import time

from starlette.requests import Request
from starlette.responses import Response

from saucepan.api.access import ANYONE, Caller
from saucepan.api.context import parts
from saucepan.errors import Forbidden

COOKIE = "saucepan"
SECONDS = 12 * 3600


def caller(request: Request) -> Caller | None:
    if not (keys := parts(request).access.keys):
        return ANYONE
    expires, _, signature = request.cookies.get(COOKIE, "").partition(".")
    sent = signature.encode(errors="replace")
    callers = [keys[key] for key in keys if hmac.compare_digest(_sign(key, expires).encode(), sent)]
    return callers[0] if callers and int(expires) > time.time() else None


def admit(request: Request, response: Response, key: bytes) -> None:
    expires = str(int(time.time()) + SECONDS)
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        COOKIE, f"{expires}.{_sign(key, expires)}", SECONDS, secure=secure, httponly=True, samesite="lax"
    )


def check_origin(request: Request) -> None:
    """Browsers set these headers themselves on every POST, and no page can."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site == "same-origin"
    else:
        ours = request.headers.get("origin", "").partition("://")[2] == request.headers.get("host", "none")
    if not ours:
        raise Forbidden("this form was not sent from the console's own pages", code="cross_site")


def _sign(key: bytes, expires: str) -> str:
    return hmac.new(key, f"console {expires}".encode(errors="replace"), "sha256").hexdigest()
