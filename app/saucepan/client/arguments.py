"""The types of the clients' arguments."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypedDict

from saucepan.core.settings import SettingsArguments
from saucepan.verdict import Action

# A JSON object, or its bytes.
Document = Mapping[str, Any] | bytes


class SessionArguments(SettingsArguments, total=False):
    """A session's settings as keyword arguments, with the profile that they override."""

    profile: str
    profile_version: int | None


class Filters(TypedDict, total=False):
    """Which sessions to list or export."""

    action: Action
    profile: str
    profile_version: int
    labelled: bool
    label_counts: bool
    audited: bool
    since: datetime
    id_prefix: str
