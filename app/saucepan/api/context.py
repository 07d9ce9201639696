"""What a handler has to hand: the worker's parts, the caller, and validated parameters."""

import re
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request

from saucepan.api.access import Access, Caller
from saucepan.api.bodies import SMALL_DOCUMENT_BYTES, Body, Budget
from saucepan.api.metrics import Metrics
from saucepan.core.limits import NAME_PATTERN
from saucepan.errors import Invalid, invalid
from saucepan.intake.readers import Intake
from saucepan.reading.decoding import decode, explain
from saucepan.service.sessions import Sessions
from saucepan.store import Store

T = TypeVar("T")

NAME = re.compile(NAME_PATTERN)


@dataclass(frozen=True)
class Parts:
    store: Store
    sessions: Sessions
    intake: Intake
    access: Access
    budget: Budget
    metrics: Metrics


def parts(request: Request) -> Parts:
    found: Parts = request.scope["saucepan.parts"]
    return found


def tenant(request: Request) -> str:
    caller: Caller = request.scope["saucepan.caller"]
    return caller.tenant


def path_name(request: Request, parameter: str) -> str:
    value: str = request.path_params[parameter]
    if not NAME.fullmatch(value):
        raise Invalid(f"the {parameter} in the path must be 1 to 128 characters from A-Za-z0-9._:-")
    return value


def query(request: Request, kind: type[T], *, blanks: bool = True) -> T:
    """The query string as `kind`. An unknown or repeated parameter is an error, and is never ignored.

    Without `blanks`, an empty value counts as left out, which is how a form says "any".
    """
    values: dict[str, Any] = {}
    for name, value in request.query_params.multi_items():
        if name in values:
            raise invalid(name[:100], "is given twice in the query")
        if value or blanks:
            values[name] = value
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        found = explain(error)
        raise Invalid(f"in the query, {found.detail}", pointer=found.pointer) from None


async def small_document(request: Request, kind: type[T]) -> T:
    async with Body(request, parts(request).budget, SMALL_DOCUMENT_BYTES) as chunks:
        return decode(b"".join(chunks), kind)
