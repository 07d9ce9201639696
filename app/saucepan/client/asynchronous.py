"""The asyncio client. Its methods are `Client`'s, awaited."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator
from typing import Any, Self, TypeVar, Unpack

import httpx
import msgspec

from saucepan.client.calls import Call, Endpoint, Outcome, advance, error_of, seconds_for
from saucepan.client.ledger import Ledger
from saucepan.client.routes import AnswerValue, Document, Filters, Routes, SessionArguments
from saucepan.client.shared import OnUnavailable, Shared
from saucepan.core.profiles import Profile
from saucepan.core.views import GateVerdict, SessionPage, SessionView
from saucepan.tracker import Minimums
from saucepan.verdict import Verdict

T = TypeVar("T")


class AsyncClient:
    """`Client` for asyncio. `session()` is the one method that is not awaited."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 5.0,
        reduce: bool = True,
        on_unavailable: OnUnavailable = "degrade",
        verify: ssl.SSLContext | bool = True,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._routes = Routes(Endpoint(url, api_key, timeout))
        self._shared = Shared(self._routes, reduce, on_unavailable)
        self._http = httpx.AsyncClient(verify=verify, transport=transport)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        try:
            await self._run(self._shared.last_try())
        finally:
            await self._http.aclose()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> "AsyncSession":
        return AsyncSession(self, Ledger(self._shared, id, settings))

    async def flush(self) -> int:
        return await self._run(self._shared.catch_up(self._routes.endpoint.deadline()))

    async def post_round(self, id: str, body: Document) -> Verdict:
        return await self._run(self._routes.post_round(id, body))

    async def sessions(self, *, cursor: str | None = None, limit: int = 50, **filters: Unpack[Filters]) -> SessionPage:
        return await self._run(self._routes.page(filters, cursor, limit))

    async def export(self, **filters: Unpack[Filters]) -> AsyncIterator[dict[str, Any]]:
        try:
            async with contextlib.aclosing(
                await self._http.send(self._routes.export(filters), stream=True)
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise error_of(response)
                rest = b""
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        yield msgspec.json.decode(line)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise self._routes.endpoint.unavailable(error) from error

    async def score(self, debate: Document) -> tuple[Verdict, ...]:
        return (await self._run(self._routes.score(debate))).rounds

    async def profiles(self) -> tuple[Profile, ...]:
        return (await self._run(self._routes.profiles())).profiles

    async def profile(self, name: str, version: int | None = None) -> Profile:
        return await self._run(self._routes.profile(name, version))

    async def put_profile(self, name: str, profile: Profile | Document) -> Profile:
        return await self._run(self._routes.put_profile(name, profile))

    async def metrics(self) -> str:
        return await self._run(self._routes.metrics())

    async def healthy(self) -> bool:
        return await self._run(self._routes.probe("/healthz"))

    async def ready(self) -> bool:
        return await self._run(self._routes.probe("/readyz"))

    async def _run(self, call: Call[T]) -> T:
        outcome: Outcome = None
        # On a thread, since a step may read a large round or wait for Math-Verify.
        while not isinstance(step := await asyncio.to_thread(advance, call, outcome), tuple):
            if isinstance(step, httpx.Request):
                outcome = await self._send(step)
            else:
                await asyncio.sleep(step)
        return step[0]

    async def _send(self, request: httpx.Request) -> Outcome:
        try:
            async with asyncio.timeout(seconds_for(request)):
                return await self._http.send(request)
        except Exception as error:
            return error


class AsyncSession:
    """One debate. It keeps its rounds, so that it can send again those that the service missed or lost."""

    def __init__(self, client: AsyncClient, ledger: Ledger) -> None:
        self.id = ledger.id
        self._client = client
        self._ledger = ledger

    async def add_round(self, responses: object, *, round: int | None = None, final: bool = False) -> Verdict:
        return await self._client._run(self._ledger.add_round(responses, round, final))

    async def sync(self) -> Verdict | None:
        return await self._client._run(self._ledger.sync())

    async def get(self) -> SessionView:
        return await self._client._run(self._ledger.get())

    async def gate(self, *, answer: AnswerValue | None = None, **minimums: Unpack[Minimums]) -> GateVerdict:
        return await self._client._run(self._ledger.gate(answer, minimums))

    async def set_outcome(
        self,
        gold: AnswerValue | None = None,
        *,
        answer: AnswerValue | None = None,
        correct: bool | None = None,
    ) -> SessionView:
        return await self._client._run(self._ledger.set_outcome(gold=gold, answer=answer, correct=correct))

    async def delete(self) -> None:
        await self._client._run(self._ledger.delete())
