"""Templates to responses."""

import functools
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from saucepan.api.dependencies import resources
from saucepan.console import charts, views
from saucepan.core.views import outcome_view, verdict

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def link(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("saucepan.console"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {
        "charts": charts,
        "views": views,
        "verdict": verdict,
        "outcome_view": outcome_view,
        "link": link,
    }
    return templates


def render(request: Request, name: str, values: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    common = {"user": caller, "keyed": bool(resources(request).access.keys), "page": name}
    return HTMLResponse(_templates().get_template(f"{name}.html").render({**common, **values}), status, _HEADERS)
