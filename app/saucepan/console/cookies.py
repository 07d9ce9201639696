"""The console's cookies."""

from fastapi import Request, Response

SIGN_IN = "saucepan"
# A random id, which tells apart reviewers who share a key.
REVIEWER = "saucepan_reviewer"
# The name that a reviewer last gave with a label, percent-encoded.
NAME = "saucepan_name"

YEAR_SECONDS = 365 * 86_400


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int = YEAR_SECONDS) -> None:
    # Behind a proxy that ends TLS, only the Origin header shows that the browser uses HTTPS.
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
