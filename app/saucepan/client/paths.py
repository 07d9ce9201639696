"""The paths of the service's resources."""

import re
from urllib.parse import quote

from saucepan.core.limits import NAME_PATTERN
from saucepan.errors import Invalid


def check_name(name: str, what: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(f"{what} must be a string of 1 to 128 characters from A-Za-z0-9._:-")
    return name


def session(id: str) -> str:
    return f"/v1/sessions/{_escape(check_name(id, 'a session id'))}"


def agent(id: str, round: int, name: str) -> str:
    if not isinstance(name, str) or not name:
        raise Invalid("an agent's name must be a string that is not empty")
    return f"{session(id)}/rounds/{round}/agents/{_escape(name)}"


def profile(name: str) -> str:
    return f"/v1/profiles/{_escape(check_name(name, 'the name of a profile'))}"


def _escape(name: str) -> str:
    # URL libraries resolve "." and ".." as they would in a file's path.
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe=":")
