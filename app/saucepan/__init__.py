"""Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""

import importlib
from typing import TYPE_CHECKING

from saucepan.errors import (
    Conflict,
    Forbidden,
    Gone,
    Invalid,
    NotFound,
    PreconditionFailed,
    RequestError,
    SaucepanError,
    TooLarge,
    TooManyRequests,
    Unauthorized,
    Unavailable,
    WaitTimeout,
)
from saucepan.verdict import Verdict, Waiting

if TYPE_CHECKING:
    from saucepan.answers.matching.judge import ModelJudge
    from saucepan.client.asynchronous import AsyncClient
    from saucepan.client.session import AsyncSession
    from saucepan.client.synchronous import Client, Session
    from saucepan.core.feed import FeedEvent
    from saucepan.core.profiles import Profile
    from saucepan.core.promise.views import PromiseView
    from saucepan.core.report.views import Report
    from saucepan.core.settings import Settings
    from saucepan.core.views import GateVerdict, SessionView
    from saucepan.tracker import Tracker

__all__ = [
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Conflict",
    "FeedEvent",
    "Forbidden",
    "GateVerdict",
    "Gone",
    "Invalid",
    "ModelJudge",
    "NotFound",
    "PreconditionFailed",
    "Profile",
    "PromiseView",
    "Report",
    "RequestError",
    "SaucepanError",
    "Session",
    "SessionView",
    "Settings",
    "TooLarge",
    "TooManyRequests",
    "Tracker",
    "Unauthorized",
    "Unavailable",
    "Verdict",
    "WaitTimeout",
    "Waiting",
]

# The module of each name that is imported on first use.
_LAZY_NAMES = {
    "AsyncClient": "client.asynchronous",
    "AsyncSession": "client.session",
    "Client": "client.synchronous",
    "FeedEvent": "core.feed",
    "GateVerdict": "core.views",
    "ModelJudge": "answers.matching.judge",
    "Profile": "core.profiles",
    "PromiseView": "core.promise.views",
    "Report": "core.report.views",
    "Session": "client.synchronous",
    "SessionView": "core.views",
    "Settings": "core.settings",
    "Tracker": "tracker",
}

# Type checkers do not see `__getattr__`, so they still report a misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
