"""Running confidence, and advice to continue, stop or escalate, for multi-agent LLM debates."""

from saucepan.core.profiles import Profile
from saucepan.core.settings import Settings
from saucepan.core.verdict import GateVerdict, SessionView, Verdict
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
from saucepan.tracker import Tracker

__version__ = "0.1.0"

__all__ = [
    "Conflict",
    "Forbidden",
    "GateVerdict",
    "Invalid",
    "NotFound",
    "Profile",
    "RequestError",
    "SaucepanError",
    "SessionView",
    "Settings",
    "TooLarge",
    "Tracker",
    "Unauthorized",
    "Unavailable",
    "Verdict",
]
