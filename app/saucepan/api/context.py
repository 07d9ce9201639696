"""What a handler has to hand: the worker's parts, the caller, and validated parameters."""

import re
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request

from saucepan.api.access import Caller
from saucepan.api.dependencies import resources
from saucepan.core.limits import NAME_PATTERN
from saucepan.errors import Invalid, invalid
from saucepan.reading.decoding import explain

T = TypeVar("T")

NAME = re.compile(NAME_PATTERN)


parts = resources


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
