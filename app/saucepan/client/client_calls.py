"""The methods of `Client` and `AsyncClient`, as calls."""

from typing import Any, TypeVar, Unpack

import httpx
import msgspec

from saucepan.client import paths
from saucepan.client.arguments import Document, Filters
from saucepan.client.calls import Call
from saucepan.client.state import ClientState
from saucepan.core.panel_views import PlanView
from saucepan.core.profiles import Profile, ProfileList
from saucepan.core.promise.views import PromiseView
from saucepan.core.views import Scored, SessionPage
from saucepan.formats.decoding import convert
from saucepan.inputs.python_objects import to_json
from saucepan.verdict import Verdict

T = TypeVar("T")


class ClientCalls:
    def __init__(self, state: ClientState) -> None:
        self.state = state
        self._endpoint = state.endpoint

    def flush(self) -> Call[int]:
        """Send the rounds that were judged locally, for up to `timeout`, and return how many sessions still wait."""
        if (yield from self.state.backlog.flush(self._endpoint.begin(strict=True))):
            self.state.breaker.close()
        return len(self.state.backlog)

    def close(self) -> Call[None]:
        """Send the backlog for as long as the service takes sessions from it, and report the rest as undelivered."""
        try:
            while (yield from self.state.backlog.flush(self._endpoint.begin(retry=False, strict=True))):
                pass
        finally:
            self.state.backlog.report_closed()

    def post_round(self, id: str, body: Document) -> Call[Verdict]:
        """Post a round's body as it is: not numbered, reduced or judged locally."""
        path, operation = f"{paths.session(id)}/rounds", self._endpoint.begin()
        content, number = yield from operation.compute(_encode_round, body)
        expect = {"session": id} | ({} if number is None else {"round": number})
        return (yield from self._endpoint.call("POST", path, Verdict, operation, body=content, expect=expect))

    def sessions(self, *, cursor: str | None = None, limit: int = 50, **filters: Unpack[Filters]) -> Call[SessionPage]:
        """Return a page of sessions, newest first. Pass its `next` as `cursor` for the page after."""
        return self._get("/v1/sessions", SessionPage, params={**filters, "cursor": cursor, "limit": limit})

    def score(self, debate: Document) -> Call[tuple[Verdict, ...]]:
        """Return every verdict of one debate in the log format. Nothing is stored."""
        operation = self._endpoint.begin()
        body = yield from operation.compute(_encode, debate)
        return (yield from self._endpoint.call("POST", "/v1/score", Scored, operation, body=body)).rounds

    def profiles(self) -> Call[tuple[Profile, ...]]:
        """Return the latest version of every profile."""
        return (yield from self._get("/v1/profiles", ProfileList)).profiles

    def profile(self, name: str, version: int | None = None) -> Call[Profile]:
        """Return a version of a profile, by default the latest."""
        return self._get(paths.profile(name), Profile, params={"version": version}, expect={"name": name})

    def put_profile(self, name: str, profile: Profile | Document) -> Call[Profile]:
        """Add a version of a profile."""
        body = _encode(profile if isinstance(profile, bytes) else convert(profile, Profile))
        # Each PUT adds a version, so one that may have arrived is not sent again.
        request = {"body": body, "expect": {"name": name}, "idempotent": False}
        return self._endpoint.call("PUT", paths.profile(name), Profile, self._endpoint.begin(), **request)

    def update_profile(self, name: str, /, *, if_version: int | None = None, **settings: Any) -> Call[Profile]:
        """Add a version that is the latest with these changes. None returns a setting to its default.

        With `if_version`, it raises `PreconditionFailed` unless that is the latest version.
        """
        operation, body = self._endpoint.begin(), to_json(convert(settings, dict[str, Any], "settings"))
        if if_version is not None:
            operation.headers = {"If-Match": f'"{if_version}"'}
        request = {"body": body, "expect": {"name": name}, "idempotent": if_version is None}
        return self._endpoint.call("PATCH", paths.profile(name), Profile, operation, **request)

    def plan(self, name: str) -> Call[PlanView]:
        """Return the steps in which a profile asks its panel."""
        return self._get(f"{paths.profile(name)}/plan", PlanView)

    def promise(self, name: str) -> Call[PromiseView]:
        """Return the state of a profile's promise to keep its `target_error`."""
        return self._get(f"{paths.profile(name)}/promise", PromiseView)

    def metrics(self) -> Call[str]:
        """Return the service's Prometheus metrics, as text."""
        return self._get("/metrics", str)

    def healthy(self) -> Call[bool]:
        """Return whether the service's process answers."""
        return self._probe("/healthz")

    def ready(self) -> Call[bool]:
        """Return whether the service and its store answer."""
        return self._probe("/readyz")

    def export_request(self, filters: Filters) -> httpx.Request:
        return self._endpoint.request("GET", "/v1/export", self._endpoint.begin(), params=filters)

    def _get(self, path: str, returns: type[T], **request: Any) -> Call[T]:
        return self._endpoint.call("GET", path, returns, self._endpoint.begin(), **request)

    def _probe(self, path: str) -> Call[bool]:
        try:
            response: httpx.Response = yield self._endpoint.request("GET", path, self._endpoint.begin())
        except Exception:
            return False
        return response.is_success


class ExportLines:
    """Splits an export's chunks into decoded lines. Only a line feed ends a line, as JSON may hold U+2028."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, chunk: bytes) -> list[dict[str, Any]]:
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        return [msgspec.json.decode(line) for line in lines]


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
