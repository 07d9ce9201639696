"""The API's routers. To add a resource, write a module here that has a `router`, and name it below."""

from importlib import import_module

from fastapi import APIRouter

# A request is tried against each in turn, so the busiest comes first.
_MODULES = (
    "rounds",
    "sessions",
    "panels",
    "outcomes",
    "events",
    "debate_logs",
    "profiles",
    "promises",
    "reports",
    "monitoring",
)

ROUTERS: list[APIRouter] = [import_module(f"{__name__}.{name}").router for name in _MODULES]
