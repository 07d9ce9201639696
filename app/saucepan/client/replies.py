"""Reading replies, which may come from a newer service than this client or from a proxy in front of it."""

import contextlib
import types
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import httpx
import msgspec
from msgspec import Struct, ValidationError

from saucepan.core.calibration import Calibration
from saucepan.errors import Conflict, NotFound, RequestError, SaucepanError, TooManyRequests, Unavailable
from saucepan.formats.http import retry_after
from saucepan.verdict import Verdict

# The code of an error that did not come from Saucepan.
PROXY_ERROR = "http_error"
MAX_RETRY_AFTER_SECONDS = 300

_ERRORS = {kind.status: kind for kind in RequestError.__subclasses__()}
_HINTS = {
    "unauthorized": "; pass api_key, or set SAUCEPAN_API_KEY",
    "no_route": "; the client takes the service's URL with no /v1, and the service must be as new as the client",
}


class Problem(Struct, frozen=True):
    status: int
    code: str
    detail: str
    type: str | None = None
    pointer: str | None = None
    expected_round: int = 1
    verdict: Verdict | None = None


def decode_reply(content: bytes, kind: Any) -> Any:
    """Decode JSON as `kind`. Unknown fields are left out, and an unknown value of an enumeration is kept as it is."""
    try:
        return msgspec.json.decode(content, type=kind)
    except ValidationError:
        return _convert_leniently(msgspec.json.decode(content), kind)


def _convert_leniently(value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except ValidationError:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Annotated:
            return _convert_leniently(value, arguments[0])
        if origin is Literal and isinstance(value, type(arguments[0])):
            return value
        if origin in (Union, types.UnionType):
            for member in arguments:
                with contextlib.suppress(ValidationError):
                    return _convert_leniently(value, member)
            if Calibration in arguments:  # Its format is too new to be held in our class.
                return None
        if origin is tuple and isinstance(value, list):
            return tuple(_convert_leniently(member, arguments[0]) for member in value)
        if origin is dict and isinstance(value, dict):
            return {name: _convert_leniently(member, arguments[1]) for name, member in value.items()}
        if isinstance(kind, type) and issubclass(kind, Struct) and isinstance(value, dict):
            fields = [each for each in msgspec.structs.fields(kind) if each.required or each.encode_name in value]
            if all(each.encode_name in value for each in fields):
                return kind(**{each.name: _convert_leniently(value[each.encode_name], each.type) for each in fields})
        raise


def _problem_in(response: httpx.Response) -> Problem:
    """Return the body of Saucepan's own error reply, or a problem that describes a proxy's."""
    status = response.status_code
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
        problem: Problem = decode_reply(response.content, Problem)
        if problem.status == status and ("saucepan-request-id" in response.headers or _is_worded_as_ours(problem)):
            return problem
    return Problem(status, PROXY_ERROR, f"HTTP {status} {response.reason_phrase}, from something other than Saucepan")


def _is_worded_as_ours(problem: Problem) -> bool:
    """Recognise an error whose header a gateway has removed. A bare `not_found` may be the gateway's own."""
    has_our_code = problem.code == _ERRORS.get(problem.status, Unavailable).code
    return problem.type == "about:blank" or (has_our_code and problem.code != NotFound.code)


def error_in(response: httpx.Response) -> SaucepanError:
    """Return the exception for an error reply whose body has been read."""
    status, problem = response.status_code, _problem_in(response)
    detail = problem.detail + _HINTS.get(problem.code, "")
    fields: dict[str, Any] = {"code": problem.code, "pointer": problem.pointer}
    if status == Conflict.status:
        fields |= {"expected_round": problem.expected_round, "verdict": problem.verdict}
    elif status == TooManyRequests.status:
        fields["retry_after"] = retry_after(response, MAX_RETRY_AFTER_SECONDS) or 0
    error = (Unavailable if status >= 500 else _ERRORS.get(status, RequestError))(detail, **fields)
    error.status = status
    return error
