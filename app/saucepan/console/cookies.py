"""The console's cookies."""

from urllib.parse import quote, unquote

from fastapi import Request, Response

SIGN_IN = "saucepan"
# A random id, which tells apart reviewers who share a key.
REVIEWER = "saucepan_reviewer"
# The tenant of the last label, and the name that the reviewer gave with it.
NAME = "saucepan_name"

YEAR_SECONDS = 365 * 86_400


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int = YEAR_SECONDS) -> None:
    # Behind a proxy that ends TLS, only the Origin header shows that the browser uses HTTPS.
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")


def set_reviewer_name(request: Request, response: Response, tenant: str, name: str) -> None:
    set_cookie(request, response, NAME, quote(f"{tenant}/{name}", safe=""))


def reviewer_name(request: Request, tenant: str) -> str:
    """Return the name that this browser last labelled with, if that was in this tenant."""
    named_in, _, name = unquote(request.cookies.get(NAME, "")).partition("/")
    return name if named_in == tenant else ""
