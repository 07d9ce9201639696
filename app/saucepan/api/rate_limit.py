"""An optional limit on each tenant's requests a second, as a token bucket in each worker."""

import re
import time
from collections.abc import Callable, Collection

from saucepan.errors import Invalid, TooManyRequests

# A tenant that has been quiet may send this many seconds' worth of requests at once.
BURST_SECONDS = 2

_ENTRY = re.compile(r"(?:([^:]+):)?(\d+(?:\.\d+)?)")


class RateLimit:
    """`setting` is a rate for every tenant, rates for single tenants, or both: `100,acme:500`."""

    def __init__(self, setting: str, tenants: Collection[str], clock: Callable[[], float] = time.monotonic) -> None:
        given: dict[str | None, float] = {}
        for entry in setting.replace(",", " ").split():
            if not (match := _ENTRY.fullmatch(entry)) or not float(match[2]):
                raise _invalid(f"{entry} is not a number above 0, or tenant:number")
            if match[1] not in (None, *tenants):
                raise _invalid(f"no key belongs to the tenant {match[1]}")
            given[match[1]] = float(match[2])
        self._rates = {tenant: given.get(tenant, given.get(None)) for tenant in tenants}
        self._buckets: dict[str, tuple[float, float]] = {}
        self._clock = clock

    def check(self, tenant: str) -> None:
        """Count a request, or raise `TooManyRequests` without counting it."""
        if (rate := self._rates[tenant]) is None:
            return
        now, capacity = self._clock(), max(rate * BURST_SECONDS, 1)
        tokens, then = self._buckets.get(tenant, (capacity, now))
        if (tokens := min(tokens + (now - then) * rate, capacity)) < 1:
            detail = f"the tenant is over its limit of {rate:g} requests a second; try again"
            raise TooManyRequests(detail, retry_after=(1 - tokens) / rate)
        self._buckets[tenant] = (tokens - 1, now)


def _invalid(complaint: str) -> Invalid:
    return Invalid(f"--rate-limit (SAUCEPAN_RATE_LIMIT): {complaint}")
