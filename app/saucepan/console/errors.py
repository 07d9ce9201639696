"""Showing errors as pages."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from saucepan.api.problems import as_invalid
from saucepan.console.rendering import render
from saucepan.errors import SaucepanError, Unauthorized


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
        address = "/"
        if request.method == "GET":
            address = f"{quote(request.scope['path'], safe='/:')}?{request.url.query}".removesuffix("?")
        if isinstance(error, Unauthorized):
            return render(request, "signin", {"back": address, "refused": False}, error.status)
        values = {"title": HTTPStatus(error.status).phrase, "detail": error.detail}
        return render(request, "error", values, error.status)
