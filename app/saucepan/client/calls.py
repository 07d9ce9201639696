"""Calls: the clients' logic, written once as generators that do no I/O.

A call yields steps. `Client` and `AsyncClient` each perform a step in their own way, and then send the call its result
or throw its exception into it. A cancellation or a Ctrl-C reaches the call in the same way.
"""

import functools
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import httpx

P = ParamSpec("P")
T = TypeVar("T")

# A request to send, a number of seconds to sleep, or a computation that must stay off an event loop.
Step = httpx.Request | float | Callable[[], Any]
Call = Generator[Step, Any, T]


@dataclass
class Operation:
    """What the requests of one method call have in common. `deadline` is a time of `time.monotonic`.

    With `strict`, only Saucepan's own refusal is a `RequestError`. A 408, a 429 or a proxy's reply is an outage.
    """

    deadline: float
    retry: bool = True
    strict: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    computing_seconds: float = 0.0

    @property
    def seconds_left(self) -> float:
        return self.deadline + self.computing_seconds - time.monotonic()

    def compute(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Call[T]:
        """Run `function` as a step. Its time does not count, so that a large round is not taken for an outage."""
        started = time.monotonic()
        result: T = yield functools.partial(function, *args, **kwargs)
        self.computing_seconds += time.monotonic() - started
        return result


def seconds_for(request: httpx.Request) -> float:
    """Return how long a request may take in all."""
    return float(request.extensions["timeout"]["read"])
