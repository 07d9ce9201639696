"""The dependencies that routes declare: the caller with its role, the service, and the request's body.

FastAPI solves a dependency's own dependencies again for each use, and runs one that is not `async` on a thread.
Both are slow beside a small round, so each of these is `async` and depends on the request alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer, SecurityScopes

from saucepan.api.access import Access, Caller
from saucepan.api.bodies import RequestBody
from saucepan.api.budget import BodyBudget
from saucepan.api.long_polls import LongPolls
from saucepan.api.metrics import Metrics
from saucepan.api.parameters import check_query
from saucepan.api.rate_limit import RateLimit
from saucepan.fair_queue import current_tenant
from saucepan.intake.readers import Intake
from saucepan.service.feed import Feed
from saucepan.service.open_rounds import OpenRounds
from saucepan.service.sessions import Sessions
from saucepan.store import Store


@dataclass(frozen=True)
class Resources:
    """What all the requests of one worker share. `create_app` puts it in `app.state.resources`."""

    store: Store
    # Raises `Unavailable` until the store has been reached and migrated.
    check_started: Callable[[], None]
    sessions: Sessions
    open_rounds: OpenRounds
    feed: Feed
    intake: Intake
    access: Access
    budget: BodyBudget
    rate_limit: RateLimit
    long_polls: LongPolls
    metrics: Metrics


def resources(request: Request) -> Resources:
    found: Resources = request.app.state.resources
    return found


def admit(request: Request, caller: Caller, role: str) -> Caller:
    """Record who is calling, and refuse the request if their role is below `role` or they are over their rate."""
    request.state.caller = caller
    current_tenant.set(caller.tenant)
    caller.require(role)
    shared = resources(request)
    shared.rate_limit.check(caller.tenant)
    shared.check_started()
    return caller


class _ApiKey(HTTPBearer):
    """Finds the caller by the bearer token. The scope that a route asks for is the role that it needs."""

    async def __call__(self, request: Request, needs: SecurityScopes) -> Caller:  # type: ignore[override]
        caller = resources(request).access.caller(request.headers.get("authorization", ""))
        admit(request, caller, needs.scopes[0])
        await check_query(request)
        return caller


_SCHEME: dict[str, Any] = {
    "scheme_name": "key",
    "description": "An API key. The scope is the least role that the key must have.",
}
_api_key = _ApiKey(**_SCHEME)

Reader = Annotated[Caller, Security(_api_key, scopes=["read"])]
Writer = Annotated[Caller, Security(_api_key, scopes=["write"])]
Admin = Annotated[Caller, Security(_api_key, scopes=["admin"])]


async def get_resources(request: Request) -> Resources:
    return resources(request)


async def get_sessions(request: Request) -> Sessions:
    return resources(request).sessions


async def get_body(request: Request) -> RequestBody:
    shared = resources(request)
    return RequestBody(request, shared.budget, shared.intake)


ResourcesDep = Annotated[Resources, Depends(get_resources)]
SessionsDep = Annotated[Sessions, Depends(get_sessions)]
BodyDep = Annotated[RequestBody, Depends(get_body)]


class Upload(NamedTuple):
    """What a route needs to take a round or an agent."""

    tenant: str
    body: RequestBody
    resources: Resources


class _UploadKey(_ApiKey):
    async def __call__(self, request: Request, needs: SecurityScopes) -> Upload:  # type: ignore[override]
        caller = await super().__call__(request, needs)
        shared = resources(request)
        return Upload(caller.tenant, RequestBody(request, shared.budget, shared.intake), shared)


# `Writer`, `BodyDep` and `ResourcesDep` as one dependency, because each costs a twentieth of a small round's time.
UploadDep = Annotated[Upload, Security(_UploadKey(**_SCHEME), scopes=["write"])]
