"""Each route as a call."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypedDict

import httpx

from saucepan.client.calls import Call, Endpoint
from saucepan.core.limits import NAME_PATTERN
from saucepan.core.profiles import Profile, ProfileList
from saucepan.core.views import GateVerdict, Scored, SessionPage, SessionView
from saucepan.errors import Invalid
from saucepan.reading.decoding import convert
from saucepan.reading.objects import to_json
from saucepan.tracker import SettingsArguments
from saucepan.verdict import Action, Verdict

AnswerValue = str | int | float | bool
Document = Mapping[str, Any] | bytes


class SessionArguments(SettingsArguments, total=False):
    """A session's settings as keyword arguments, with the profile that they override."""

    profile: str
    profile_version: int | None


class Filters(TypedDict, total=False):
    """Which sessions to list or export."""

    action: Action
    profile: str
    labelled: bool
    audited: bool
    since: datetime


def segment(name: str, what: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"{what} must be a string of 1 to 128 characters from A-Za-z0-9._:-")
    # URL libraries resolve these two as they would in a file's path.
    return name.replace(".", "%2E") if name in (".", "..") else name


class Routes:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def post_round(self, id: str, body: Document, deadline: float | None = None) -> Call[Verdict]:
        return self.endpoint.call("POST", f"{_session(id)}/rounds", Verdict, body=_json(body), deadline=deadline)

    def session(self, id: str, deadline: float | None = None) -> Call[SessionView]:
        return self.endpoint.call("GET", _session(id), SessionView, deadline=deadline)

    def gate(
        self, id: str, answer: AnswerValue | None, minimums: Mapping[str, object], deadline: float
    ) -> Call[GateVerdict]:
        params = {name: "null" if value is None else value for name, value in minimums.items()}
        params |= {} if answer is None else {"answer": answer}
        return self.endpoint.call("GET", f"{_session(id)}/gate", GateVerdict, params=params, deadline=deadline)

    def put_outcome(self, id: str, outcome: Mapping[str, object], deadline: float) -> Call[SessionView]:
        body = to_json({name: value for name, value in outcome.items() if value is not None})
        return self.endpoint.call("PUT", f"{_session(id)}/outcome", SessionView, body=body, deadline=deadline)

    def delete(self, id: str) -> Call[str]:
        return self.endpoint.call("DELETE", _session(id), str)

    def page(self, filters: Mapping[str, object], cursor: str | None, limit: int) -> Call[SessionPage]:
        params = _params({**filters, "cursor": cursor, "limit": limit})
        return self.endpoint.call("GET", "/v1/sessions", SessionPage, params=params)

    def export(self, filters: Mapping[str, object]) -> httpx.Request:
        return self.endpoint.request("GET", "/v1/export", self.endpoint.timeout, params=_params(filters))

    def score(self, debate: Document) -> Call[Scored]:
        return self.endpoint.call("POST", "/v1/score", Scored, body=_json(debate))

    def profiles(self) -> Call[ProfileList]:
        return self.endpoint.call("GET", "/v1/profiles", ProfileList)

    def profile(self, name: str, version: int | None, deadline: float | None = None) -> Call[Profile]:
        params = _params({"version": version})
        return self.endpoint.call("GET", _profile(name), Profile, params=params, deadline=deadline)

    def put_profile(self, name: str, profile: Profile | Document) -> Call[Profile]:
        profile = profile if isinstance(profile, bytes) else convert(profile, Profile)
        # Each PUT adds a version, so one that may have arrived is not sent again.
        return self.endpoint.call("PUT", _profile(name), Profile, body=_json(profile), repeatable=False)

    def metrics(self) -> Call[str]:
        return self.endpoint.call("GET", "/metrics", str)

    def probe(self, path: str) -> Call[bool]:
        outcome = yield self.endpoint.request("GET", path, self.endpoint.timeout)
        return isinstance(outcome, httpx.Response) and outcome.is_success


def _session(id: str) -> str:
    return f"/v1/sessions/{segment(id, 'a session id')}"


def _profile(name: str) -> str:
    return f"/v1/profiles/{segment(name, 'the name of a profile')}"


def _json(document: object) -> bytes:
    return document if isinstance(document, bytes) else to_json(document)


def _params(values: Mapping[str, object]) -> dict[str, object]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in values.items()
        if value is not None
    }
