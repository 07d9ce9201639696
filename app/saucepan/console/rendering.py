"""Turning templates into responses."""

import functools
import secrets
import zlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from saucepan.api.dependencies import resources
from saucepan.console import candidates, charts, cookies, text
from saucepan.console.labelling import outcome_stamp
from saucepan.core import gate, labels
from saucepan.core.limits import MAX_NOTE_CHARS
from saucepan.core.open_rounds import MISSING
from saucepan.core.panels import NO_REPLY, steps_of
from saucepan.core.views import ending, shortfall, verdict, waiting_view
from saucepan.store.base import stamp

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def link(address: str, **query: object) -> str:
    """Return the address with those query parameters added that are not None."""
    given = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()}
    added = urlencode({name: value for name, value in given.items() if value is not None})
    return f"{address}{'&' if '?' in address else '?'}{added}" if added else address


@functools.cache
def static_url(name: str) -> str:
    """Return a static file's address, which changes with its content so that no browser keeps an outdated copy."""
    return f"/static/{name}?v={zlib.crc32((files('saucepan.console') / 'static' / name).read_bytes()):x}"


def render(request: Request, name: str, values: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    user = getattr(request.state, "caller", None)
    common = {
        "page": name,
        "user": user,
        "has_keys": bool(resources(request).access.keys),
        "reviewer_name": cookies.reviewer_name(request, user.tenant) if user else "",
    }
    return HTMLResponse(_templates().get_template(f"{name}.html").render({**common, **values}), status, _HEADERS)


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
    templates.filters |= text.FILTERS
    functions = (
        candidates.answers_by_agent,
        candidates.candidates_of,
        candidates.is_blind,
        candidates.missing_agents,
        candidates.short_leaders,
        candidates.shown_round,
        candidates.told_action,
        ending,
        link,
        outcome_stamp,
        secrets.token_hex,
        shortfall,
        stamp,
        static_url,
        steps_of,
        verdict,
        waiting_view,
    )
    templates.globals |= {function.__name__: function for function in functions}
    templates.globals |= {"charts": charts, "gate": gate, "labels": labels}
    templates.globals |= {"MAX_NOTE_CHARS": MAX_NOTE_CHARS, "MISSING": MISSING, "NO_REPLY": NO_REPLY}
    return templates
