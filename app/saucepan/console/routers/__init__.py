"""The console's routers."""

import mimetypes

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from saucepan.console.errors import show_unknown_addresses_as_pages
from saucepan.console.routers import outcomes, profile_forms, profiles, reports, review, sessions, signin


def add_console(app: FastAPI) -> None:
    """Add the console's pages and files to the application, after the API's exception handlers."""
    for module in (sessions, review, outcomes, profiles, profile_forms, reports, signin):
        app.include_router(module.router, include_in_schema=False)
    # Windows takes these from its registry, where other programs change them, and browsers refuse a wrong type.
    for extension, media_type in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static", StaticFiles(packages=[("saucepan.console", "static")]))
    show_unknown_addresses_as_pages(app)
