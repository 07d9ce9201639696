"""Python values as agents: SDKs' objects, their dumps, agent dicts, strings and exceptions."""

import enum
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from saucepan.errors import invalid
from saucepan.reading.decoding import decode
from saucepan.reading.documents import AgentInput, LoggedRound
from saucepan.reading.responses import is_response

_FIELDS = frozenset(AgentInput.__struct_fields__)


def agent_inputs(responses: object) -> list[AgentInput]:
    """Validate `responses` exactly as if they had been posted."""
    return decode(to_json({"agents": agent_dicts(responses)}), LoggedRound).agents


def agent_dicts(responses: object) -> list[Mapping[str, Any]]:
    """A round's `agents`, from a list of responses, a dict of them by name, or one response."""
    if isinstance(responses, Mapping) and not is_response(responses):
        if _is_agent(responses) and not _FIELDS.isdisjoint(responses):
            return [_agent(responses, 0)]
        return [{"agent": name, **_agent(each, i)} for i, (name, each) in enumerate(responses.items())]
    single = isinstance(responses, Mapping | str) or hasattr(responses, "model_dump")
    if single or not isinstance(responses, Iterable):
        return [_agent(responses, 0)]
    return [_agent(each, index) for index, each in enumerate(responses)]


def to_json(value: object) -> bytes:
    """JSON for values that may hold SDKs' objects, without importing any SDK."""
    try:
        try:
            return msgspec.json.encode(value, enc_hook=_plain)
        except UnicodeEncodeError:
            # A token can be half a surrogate pair, which only an escape can carry.
            return json.dumps(value, default=_plain).encode()
    except (TypeError, RecursionError) as error:
        raise invalid("agents", f"cannot be written as JSON: {error}") from None


def _agent(value: object, index: int) -> Mapping[str, Any]:
    if isinstance(value, BaseException):
        return {"error": f"{type(value).__name__}: {value}".removesuffix(": ")}
    if value is None:
        return {"error": "no response"}
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, int | float | np.number):
        value = {"answer": value}
    if not isinstance(value, Mapping) or not _is_agent(value):
        return {"response": value}
    for name, member in value.items():
        # msgspec would write these as null, which means something else.
        if isinstance(member, float | np.floating) and not math.isfinite(member):
            raise invalid(f"agents[{index}].{name}", f"is {member}; send a finite number, or None")
    if isinstance(failure := value.get("response") or value.get("error"), BaseException):
        return {**value, "response": None, **_agent(failure, index)}
    return value


def _is_agent(value: Mapping[str, Any]) -> bool:
    if not value.keys().isdisjoint(("agent", "answer", "entropy")):
        return True
    return value.keys() <= _FIELDS and not isinstance(value.get("error"), Mapping)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterator):
        return list(value)
    if isinstance(value, str):
        return "".join(value)
    if (fields := getattr(value, "__dict__", None)) is not None and not callable(value):
        # A pydantic model's own fields, which is many times faster than `model_dump`.
        extra = getattr(value, "__pydantic_extra__", None)
        return fields | extra if extra else fields
    if isinstance(value, bytes):
        return None
    return str(value)
