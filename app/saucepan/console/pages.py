"""The console's routes."""

import functools
import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from saucepan.api.access import Role
from saucepan.api.context import parts, path_name, query, tenant
from saucepan.api.dependencies import get_body
from saucepan.api.queries import PageQuery, VersionQuery
from saucepan.console import signin, views
from saucepan.console.rendering import link, render
from saucepan.core.settings import merge
from saucepan.errors import Invalid, SaucepanError
from saucepan.reading.documents import UnparsedOutcome
from saucepan.store import Query
from saucepan.store.base import position

Handler = Callable[[Request], Awaitable[Response]]

ROUTES: list[BaseRoute] = [Mount("/static", StaticFiles(packages=[("saucepan.console", "static")]))]

# The review page counts what waits only this far, so that its cost does not grow with the queue.
COUNTED_FOR_REVIEW = 20
_OWN_PATH = re.compile(r"/(?!/)[\w./:?=&%-]*", re.ASCII)


def page(method: str, path: str, role: Role | None = "read") -> Callable[[Handler], Handler]:
    """Add a page. Unless `role` is None it needs a visitor with that role. Errors are shown as pages."""

    def add(handler: Handler) -> Handler:
        @functools.wraps(handler)
        async def guarded(request: Request) -> Response:
            try:
                if method == "POST":
                    signin.check_origin(request)
                if role:
                    if (caller := signin.caller(request)) is None:
                        back = f"{request.url.path}?{request.url.query}".rstrip("?") if method == "GET" else "/"
                        return render(request, "signin", {"back": back, "refused": False}, 401)
                    request.scope["saucepan.caller"] = request.state.caller = caller
                    caller.require(role)
                return await handler(request)
            except SaucepanError as error:
                request.state.error = error
                values = {"title": HTTPStatus(error.status).phrase, "detail": error.detail}
                return render(request, "error", values, error.status)

        ROUTES.append(Route(path, guarded, methods=[method]))
        return handler

    return add


@page("GET", "/")
async def sessions_page(request: Request) -> Response:
    owner, asked, sessions = tenant(request), query(request, PageQuery, blanks=False), parts(request).sessions
    found, cursor = await sessions.page(owner, asked.as_query(), asked.cursor or None, asked.limit)
    profiles = [profile.name for profile in await sessions.profiles.latest(owner)]
    values = {"sessions": found, "next": cursor, "asked": asked, "profiles": profiles}
    return render(request, "sessions", values | {"origin": str(request.base_url)})


@page("GET", "/sessions/{id}")
async def session_page(request: Request) -> Response:
    stored = await parts(request).sessions.get(tenant(request), path_name(request, "id"))
    return render(request, "session", {"session": stored.session, "back": request.url.path, "fault": None})


@page("GET", "/review")
async def review_page(request: Request) -> Response:
    cursor = query(request, PageQuery).cursor or None
    waiting, more = await parts(request).sessions.page(tenant(request), Query(review=True), cursor, COUNTED_FOR_REVIEW)
    values = {"waiting": waiting, "more": bool(more), "cursor": cursor, "back": link("/review", cursor=cursor)}
    return render(request, "review", values | {"skip": position(waiting[0]) if waiting else None})


@page("POST", "/sessions/{id}/outcome", "write")
async def label_page(request: Request) -> Response:
    owner, id, sessions, form = tenant(request), path_name(request, "id"), parts(request).sessions, await _form(request)
    if "wrong" in form:
        judged = UnparsedOutcome("", correct=False, is_gold=False, key=form["wrong"])
    else:
        judged = UnparsedOutcome(form.get("gold", ""), correct=True, is_gold=True, key=form.get("pick"))
    try:
        await sessions.set_outcome(owner, id, judged)
    except Invalid as error:
        fault = {"typed": judged.text, "detail": error.detail.replace("gold ", "That ", 1).replace("send", "type")}
        values = {"session": (await sessions.get(owner, id)).session, "back": _back(form), "fault": fault}
        return render(request, "session", values, error.status)
    return RedirectResponse(_back(form), 303)


@page("GET", "/profiles")
async def profiles_page(request: Request) -> Response:
    profiles = await parts(request).sessions.profiles.latest(tenant(request))
    return render(request, "profiles", {"profiles": [(profile, merge(profile)) for profile in profiles]})


@page("GET", "/profiles/{name}")
async def profile_page(request: Request) -> Response:
    owner, name, sessions = tenant(request), path_name(request, "name"), parts(request).sessions
    profile = latest = await sessions.profiles.get(owner, name)
    if isinstance(version := query(request, VersionQuery).version, int):
        profile = await sessions.profiles.get(owner, name, version)
    values = {"profile": profile, "settings": merge(profile), "latest": latest.version}
    return render(request, "profile", values | {"record": await views.track_record(sessions, owner, profile)})


@page("POST", "/signin", None)
async def signin_page(request: Request) -> Response:
    form = await _form(request)
    if (key := parts(request).access.known_key(form.get("key", "").strip())) is None:
        return render(request, "signin", {"back": _back(form), "refused": True}, 401)
    signin.admit(request, response := RedirectResponse(_back(form), 303), key)
    return response


@page("POST", "/signout", None)
async def signout_page(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(signin.COOKIE)
    return response


async def _form(request: Request) -> dict[str, str]:
    return await (await get_body(request)).form()


def _back(form: dict[str, str]) -> str:
    """Where to go after a form: a page of ours, and never another site."""
    return form["back"] if _OWN_PATH.fullmatch(form.get("back", "")) else "/"
