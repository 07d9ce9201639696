"""When to try again: an event that failed, or a receiver that takes nothing for now."""

import random
import time
from typing import NamedTuple

import httpx
from msgspec import Struct

from saucepan.formats.http import retry_after

FIRST_DELAY_SECONDS = 3
LONGEST_DELAY_SECONDS = 3600
# Unless the receiver asks for longer. One request in this time is little, and finds a repaired receiver soon.
LONGEST_PAUSE_SECONDS = 300
# These speak of the receiver. Any other status may be caused by one event, which must not hold up the rest.
_PAUSING_STATUSES = (410, 429, 502, 503, 504)


class Failure(NamedTuple):
    """A failed attempt. `retry_after` is the seconds that the receiver asked for, or 0."""

    cause: str
    pauses_receiver: bool
    retry_after: float = 0

    @classmethod
    def of_response(cls, response: httpx.Response) -> "Failure":
        seconds = retry_after(response, LONGEST_DELAY_SECONDS) or 0
        return cls(f"status {response.status_code}", response.status_code in _PAUSING_STATUSES or seconds > 0, seconds)

    @classmethod
    def of_error(cls, error: Exception) -> "Failure":
        return cls(type(error).__name__, isinstance(error, httpx.ConnectError))  # Its text could quote the URL.


class Pause(Struct, frozen=True):
    """No worker calls the receiver before `until`, a Unix time. `count` is how many pauses have come in a row."""

    count: int = 0
    until: float = 0

    def extended(self, retry_after: float) -> "Pause":
        seconds = max(min(backoff(self.count + 1), LONGEST_PAUSE_SECONDS), retry_after)
        return Pause(self.count + 1, max(self.until, time.time() + seconds))


def backoff(attempt: int) -> float:
    """Return the seconds to wait after that attempt has failed."""
    seconds: float = FIRST_DELAY_SECONDS * 2 ** min(attempt - 1, 20) * random.uniform(0.8, 1.2)
    return min(seconds, LONGEST_DELAY_SECONDS)
