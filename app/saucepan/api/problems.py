"""Errors as RFC 9457 problems."""

from http import HTTPStatus

import msgspec
from msgspec import UNSET, Struct, UnsetType
from starlette.responses import Response

from saucepan.errors import Conflict, SaucepanError
from saucepan.verdict import Verdict

MEDIA_TYPE = "application/problem+json"

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    # The rest of the body has not been read, and may never come.
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


class Problem(Struct, frozen=True):
    """What went wrong. Programs should match on `code`; `pointer` is the JSON pointer of a bad field."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    pointer: str | UnsetType = UNSET
    expected_round: int | UnsetType = UNSET
    verdict: Verdict | UnsetType = UNSET


def problem(error: SaucepanError) -> Problem:
    conflict = error if isinstance(error, Conflict) else None
    return Problem(
        type="about:blank",
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        code=error.code,
        detail=error.detail,
        pointer=UNSET if error.pointer is None else error.pointer,
        expected_round=conflict.expected_round if conflict else UNSET,
        verdict=(conflict and conflict.verdict) or UNSET,
    )


def respond(error: SaucepanError) -> Response:
    return Response(msgspec.json.encode(problem(error)), error.status, _HEADERS.get(error.status), MEDIA_TYPE)
