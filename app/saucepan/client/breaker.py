"""A circuit breaker, so that an outage does not cost every round its whole timeout."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from saucepan.client import paths
from saucepan.client.endpoint import Endpoint, Operation, Outage
from saucepan.core.settings import DEFAULT_PROFILE
from saucepan.errors import RequestError

T = TypeVar("T")

PROBE_SHARE_OF_TIMEOUT = 1 / 8
# Now and then a probe gets the whole timeout, or a link that has become slow would never be used again.
FULL_TIMEOUT_PROBE_EVERY = 16
# After a failed trial, rounds skip the service for this many times as long as the trial took.
PAUSE_FACTOR = 10
LONGEST_PAUSE_SECONDS = 30.0


class Breaker:
    """Opens when a round finds the service unavailable, and closes when the service answers one.

    While it is open, a round either fails at once or is a trial, which is sent without retries. Where requests have
    been hanging, a short probe comes first. Threads share it without a lock, since a race costs only an extra trial.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._probe_seconds = endpoint.timeout * PROBE_SHARE_OF_TIMEOUT
        self.close()

    def close(self) -> None:
        self._cause: str | None = None
        self._hanging = False
        self._next_trial = 0.0
        self._probes = 0

    async def guard(self, call: Callable[[], Awaitable[T]], operation: Operation) -> T:
        """Run `call`, whose requests belong to `operation`, unless the service is known to be unavailable."""
        started, is_trial = time.monotonic(), self._cause is not None
        if (cause := self._cause) and started < self._next_trial:
            raise Outage(f"{cause}; the next try is in {self._next_trial - started:.1f} s")
        operation.retry = not is_trial
        try:
            if self._hanging:
                await self._probe()
            result = await call()
        except Outage as outage:
            pause = min(PAUSE_FACTOR * outage.slowest_seconds, LONGEST_PAUSE_SECONDS) if is_trial else 0
            self._next_trial = time.monotonic() + max(pause, outage.retry_after)
            # A probe that timed out counts as hanging, though its timer may have fired a little early.
            self._cause, self._hanging = outage.detail, outage.slowest_seconds > 0.9 * self._probe_seconds
            raise
        except RequestError:
            self.close()
            raise
        self.close()
        return result

    async def _probe(self) -> None:
        self._probes += 1
        seconds = self._probe_seconds if self._probes % FULL_TIMEOUT_PROBE_EVERY else self._endpoint.timeout
        operation = self._endpoint.begin(retry=False, strict=True)
        # Other rounds do not wait for the probe's result.
        self._next_trial = operation.deadline = time.monotonic() + seconds
        # Unlike /readyz, this route is behind any proxy that passes rounds.
        await operation.call("GET", paths.profile(DEFAULT_PROFILE), dict)
        self._next_trial = 0.0
