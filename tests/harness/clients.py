"""Helpers for tests of the Python clients."""

import asyncio
import functools
import inspect
import json
from collections.abc import AsyncIterator

import httpx
import msgspec

from saucepan import AsyncSession, Tracker
from tests.harness.service import votes

ROUNDS = [votes(*answers, entropy=0.2 * place) for place, answers in enumerate(["ABC", "AAB", "AAA"], 1)]


def numbers(verdict):
    names = ("round", "action", "mu", "v", "support", "probability", "decision")
    return tuple(getattr(verdict, name) for name in names)


def unbroken(**settings):
    """Return the numbers that ROUNDS give with no outage."""
    tracker = Tracker(**settings)
    return [numbers(tracker.add_round(agents)) for agents in ROUNDS]


def content(verdict):
    """Return a verdict without what differs between two sessions that had the same rounds."""
    return msgspec.structs.replace(verdict, session="", at=None)


class Watched(httpx.HTTPTransport):
    """Keeps every request. `edit(request, body)` may change a JSON reply in place; `down` refuses connections."""

    def __init__(self, edit=None):
        super().__init__()
        self.requests, self.edit, self.down = [], edit, False

    def handle_request(self, request):
        self.requests.append(request)
        if self.down:
            raise httpx.ConnectError("refused")
        response = super().handle_request(request)
        if self.edit is None:
            return response
        self.edit(request, body := json.loads(response.read()))
        headers = {name: value for name, value in response.headers.items() if name != "content-length"}
        return httpx.Response(response.status_code, headers=headers, json=body)


class Blocking:
    """An `AsyncClient`, or an object that it returns, with the interface of `Client`."""

    def __init__(self, wrapped, runner: asyncio.Runner):
        self._wrapped, self._runner = wrapped, runner

    def __getattr__(self, name):
        member = getattr(self._wrapped, "aclose" if name == "close" else name)
        if inspect.iscoroutine(member):
            return self._runner.run(member)
        return functools.partial(self._call, member) if callable(member) else member

    def _call(self, method, *args, **kwargs):
        result = method(*args, **kwargs)
        if inspect.iscoroutine(result):
            return self._runner.run(result)
        return Blocking(result, self._runner) if isinstance(result, AsyncSession | AsyncIterator) else result

    def __iter__(self):
        return self

    def __next__(self):
        async def step():
            return await anext(self._wrapped, None)

        if (item := self._runner.run(step())) is None:
            raise StopIteration
        return item
