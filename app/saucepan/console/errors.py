"""Showing errors as pages."""

from collections.abc import Awaitable, Callable, Coroutine
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from saucepan.api.problems import as_invalid
from saucepan.console.labelling import Unconfirmed
from saucepan.console.parameters import own_path
from saucepan.console.rendering import render
from saucepan.errors import NotFound, SaucepanError, Unauthorized


class PageRoute(APIRoute):
    """A route whose errors are shown as pages, where the API would send a problem as JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_show_error(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                request.state.error = as_invalid(error)
            except SaucepanError as error:
                request.state.error = error
            return self.show_error(request, request.state.error)

        return handle_or_show_error

    @staticmethod
    def show_error(request: Request, error: SaucepanError) -> Response:
        address = _address(request, request.scope["path"]) if request.method == "GET" else "/"
        if isinstance(error, Unauthorized):
            form = _posted_form(request)
            fields = form | {"resume": _address(request, request.scope["path"])} if form else {"back": address}
            return render(request, "signin", {"fields": fields, "refused": False}, error.status)
        values = {
            "title": HTTPStatus(error.status).phrase,
            "detail": error.detail,
            "retry": address if request.method == "GET" and error.status in (429, 503) else None,
            "after_label": "saved" in request.query_params,
        }
        return render(request, "error", values, error.status)


class OutcomeRoute(PageRoute):
    """A route that changes an outcome. Its error page keeps the form, and says what is known to be stored."""

    @staticmethod
    def show_error(request: Request, error: SaucepanError) -> Response:
        if not (form := _posted_form(request)):
            return PageRoute.show_error(request, error)
        values = {
            "error": error,
            "unconfirmed": isinstance(error, Unconfirmed),
            "form": form,
            "action": quote(request.scope["path"], safe="/:"),
            "id": request.path_params["id"],
            "back": own_path(form.get("back", "")),
        }
        return render(request, "not_saved", values, error.status)


def show_unknown_addresses_as_pages(app: FastAPI) -> None:
    """Give a browser a page where no route matches. Programs, and everything under /v1, still get the API's problem."""
    send_problem = app.exception_handlers[HTTPException]

    @app.exception_handler(HTTPException)
    async def no_page(request: Request, error: HTTPException) -> Response:
        if request.url.path.startswith("/v1/") or "text/html" not in request.headers.get("accept", ""):
            return await cast(Awaitable[Response], send_problem(request, error))
        if request.method == "GET" and request.scope["path"].endswith("/"):
            return RedirectResponse(_address(request, request.scope["path"].rstrip("/")), 303)
        request.state.error = NotFound("there is no page at this address", code="no_route")
        return PageRoute.show_error(request, request.state.error)


def _posted_form(request: Request) -> dict[str, str]:
    # A form that is sent on from the sign-in has the key too, which no page may show.
    form: dict[str, str] = getattr(request.state, "form", {})
    return {name: value for name, value in form.items() if name not in ("key", "resume")}


def _address(request: Request, path: str) -> str:
    """Return `path` with the request's query, exactly as that was sent."""
    return own_path(f"{quote(path, safe='/:')}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?"))
