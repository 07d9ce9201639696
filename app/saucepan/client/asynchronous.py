"""`AsyncClient`, whose methods the blocking `Client` runs too."""

import contextlib
from collections.abc import AsyncGenerator
from datetime import date
from typing import Any, Self, TypeVar, Unpack

import httpx
import msgspec

from saucepan.client import paths
from saucepan.client.arguments import Document, Filters, SessionArguments
from saucepan.client.connections import AsyncioConnections
from saucepan.client.events import AsyncEvents
from saucepan.client.session import AsyncSession
from saucepan.client.state import BaseClient
from saucepan.core.panel_views import PlanView
from saucepan.core.profiles import Profile, ProfileList
from saucepan.core.promise.audits import Audit, AuditExport
from saucepan.core.promise.views import PromiseView
from saucepan.core.report.views import Report
from saucepan.core.views import Scored, SessionPage
from saucepan.formats.decoding import convert
from saucepan.inputs.python_objects import to_json
from saucepan.verdict import Verdict

T = TypeVar("T")


class AsyncClient(BaseClient[httpx.AsyncBaseTransport]):
    """`Client` for asyncio. Await its methods, except `session` and `undelivered`; iterate `events` and `export`."""

    _connect = AsyncioConnections

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def session(self, id: str | None = None, **settings: Unpack[SessionArguments]) -> AsyncSession:
        """Return a handle on a session, new or begun. Nothing is sent until it is used."""
        return AsyncSession(self._state, id, settings)

    def events(self, cursor: str | None = None, *, follow: bool = False) -> AsyncEvents:
        """Iterate over the events after `cursor`, or from the oldest kept. With `follow`, wait for new ones too."""
        return AsyncEvents(self._endpoint, cursor, follow)

    async def flush(self) -> int:
        """Send the rounds that were judged locally, for up to `timeout`, and return how many sessions still wait."""
        if await self._state.backlog.flush(self._endpoint.begin(strict=True)):
            self._state.breaker.close()
        return len(self._state.backlog)

    async def aclose(self) -> None:
        """Try once more to send the rounds that the service has missed, and close the connections."""
        try:
            while await self._state.backlog.flush(self._endpoint.begin(retry=False, strict=True)):
                pass
        finally:
            self._state.backlog.report_closed()
            await self._endpoint.connections.close()

    async def post_round(self, id: str, body: Document) -> Verdict:
        """Post a round's body as it is: not numbered, reduced or judged locally."""
        path, operation = f"{paths.session(id)}/rounds", self._endpoint.begin()
        content, number = await operation.compute(_encode_round, body)
        expect = {"session": id} | ({} if number is None else {"round": number})
        return await operation.call("POST", path, Verdict, content, expect=expect)

    async def sessions(self, *, cursor: str | None = None, limit: int = 50, **filters: Unpack[Filters]) -> SessionPage:
        """Return a page of sessions, newest first. Pass its `next` as `cursor` for the page after."""
        return await self._get("/v1/sessions", SessionPage, params={**filters, "cursor": cursor, "limit": limit})

    async def score(self, debate: Document) -> tuple[Verdict, ...]:
        """Return every verdict of one debate in the log format. Nothing is stored."""
        operation = self._endpoint.begin()
        body = await operation.compute(_encode, debate)
        return (await operation.call("POST", "/v1/score", Scored, body)).rounds

    async def profiles(self) -> tuple[Profile, ...]:
        """Return the latest version of every profile."""
        return (await self._get("/v1/profiles", ProfileList)).profiles

    async def profile(self, name: str, version: int | None = None) -> Profile:
        """Return a version of a profile, by default the latest."""
        return await self._get(paths.profile(name), Profile, params={"version": version}, expect={"name": name})

    async def put_profile(self, name: str, profile: Profile | Document) -> Profile:
        """Add a version of a profile."""
        path, body = paths.profile(name), _encode(profile if isinstance(profile, bytes) else convert(profile, Profile))
        # Each PUT adds a version, so one that may have arrived is not sent again.
        return await self._endpoint.begin().call("PUT", path, Profile, body, expect={"name": name}, idempotent=False)

    async def update_profile(self, name: str, /, *, if_version: int | None = None, **settings: Any) -> Profile:
        """Add a version that is the latest with these changes. None returns a setting to its default.

        With `if_version`, it raises `PreconditionFailed` unless that is the latest version.
        """
        path, body = paths.profile(name), to_json(convert(settings, dict[str, Any], "settings"))
        operation = self._endpoint.begin(headers=None if if_version is None else {"If-Match": f'"{if_version}"'})
        return await operation.call("PATCH", path, Profile, body, expect={"name": name}, idempotent=if_version is None)

    async def plan(self, name: str) -> PlanView:
        """Return the steps in which a profile asks its panel."""
        return await self._get(f"{paths.profile(name)}/plan", PlanView)

    async def promise(self, name: str) -> PromiseView:
        """Return the state of a profile's promise to keep its `target_error`."""
        return await self._get(f"{paths.profile(name)}/promise", PromiseView)

    async def report(
        self, name: str, *, since: date | str | None = None, until: date | str | None = None, segment: str | None = None
    ) -> Report:
        """Return what a profile accepted, escalated, spent and saved, by default in the last seven days in UTC."""
        params = {"since": since, "until": until, "segment": segment}
        return await self._get(f"{paths.profile(name)}/report", Report, params=params, expect={"profile": name})

    async def audits(self, name: str) -> list[Audit]:
        """Return the records of a profile's audited sessions, also of those that have expired or been deleted."""
        path, audits, cursor = f"{paths.profile(name)}/promise/audits", dict[str, Audit](), "0"
        while (page := await self._get(path, AuditExport, params={"cursor": cursor})).next:
            audits |= {each.key: each for each in msgspec.convert(page.audits, list[Audit])}
            cursor = page.next
        return list(audits.values())

    async def metrics(self) -> str:
        """Return the service's Prometheus metrics, as text."""
        return await self._get("/metrics", str)

    async def healthy(self) -> bool:
        """Return whether the service's process answers."""
        return await self._probe("/healthz")

    async def ready(self) -> bool:
        """Return whether the service and its store answer."""
        return await self._probe("/readyz")

    async def export(self, **filters: Unpack[Filters]) -> AsyncGenerator[dict[str, Any], None]:
        """Iterate over sessions as the lines of a debate log. If the stream breaks off, it raises `Unavailable`."""
        request, rest = self._endpoint.begin().request("GET", "/v1/export", params=filters), b""
        try:
            async with contextlib.aclosing(self._endpoint.connections.stream(request)) as chunks:
                async for chunk in chunks:
                    # Only a line feed ends a line, as JSON may hold U+2028.
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        yield msgspec.json.decode(line)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise self._endpoint.outage(error) from error

    async def _get(self, path: str, returns: type[T], **request: Any) -> T:
        return await self._endpoint.begin().call("GET", path, returns, **request)

    async def _probe(self, path: str) -> bool:
        request = self._endpoint.begin().request("GET", path)
        try:
            return (await self._endpoint.connections.send(request)).is_success
        except Exception:
            return False


class _Numbered(msgspec.Struct):
    round: int


def _encode(document: object) -> bytes:
    return document if isinstance(document, bytes) else to_json(document)


def _encode_round(body: Document) -> tuple[bytes, int | None]:
    """Return the body as JSON, with its round's number if that can be read."""
    content = _encode(body)
    try:
        return content, msgspec.json.decode(content, type=_Numbered).round
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return content, None
