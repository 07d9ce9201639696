"""Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""

from saucepan.answers.meaning.judge import ModelJudge
from saucepan.client.asynchronous import AsyncClient, AsyncSession
from saucepan.client.synchronous import Client, Session
from saucepan.core.feed import FeedEvent
from saucepan.core.profiles import Profile
from saucepan.core.promise.views import PromiseView
from saucepan.core.settings import Settings
from saucepan.core.views import GateVerdict, SessionView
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
from saucepan.tracker import Tracker
from saucepan.verdict import Verdict, Waiting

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
