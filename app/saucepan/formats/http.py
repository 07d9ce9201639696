"""Reading the URLs that users configure, and the headers that servers send."""

import time
from email.utils import mktime_tz, parsedate_tz

import httpx


def is_http_url(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) < 2**16


def retry_after(response: httpx.Response, at_most: float) -> float | None:
    """Return the seconds that `Retry-After` asks for, as a number or as a date. None if it is missing or malformed."""
    header = response.headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(header)) else float(header)
    except (ValueError, OverflowError):
        return None
    return min(seconds, at_most) if seconds >= 0 else None
