"""Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""

from saucepan.client.asynchronous import AsyncClient, AsyncSession
from saucepan.client.synchronous import Client, Session
from saucepan.core.profiles import Profile
from saucepan.core.settings import Settings
from saucepan.core.views import GateVerdict, SessionView
from saucepan.errors import (
    Conflict,
    Forbidden,
    Invalid,
    NotFound,
    RequestError,
    SaucepanError,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from saucepan.reading.meaning.judge import ModelJudge
from saucepan.tracker import Tracker
from saucepan.verdict import Verdict

__all__ = [
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Conflict",
    "Forbidden",
    "GateVerdict",
    "Invalid",
    "ModelJudge",
    "NotFound",
    "Profile",
    "RequestError",
    "SaucepanError",
    "Session",
    "SessionView",
    "Settings",
    "TooLarge",
    "Tracker",
    "Unauthorized",
    "Unavailable",
    "Verdict",
]
