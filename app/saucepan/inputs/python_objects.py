"""Python values as agents: SDKs' objects and their dumps, frameworks' results, agent dicts, answers and exceptions."""

import dataclasses
import enum
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import asdict

from saucepan.errors import invalid
from saucepan.formats.decoding import decode
from saucepan.inputs.rounds import read_responses
from saucepan.inputs.schemas import AgentInput, LoggedRound
from saucepan.providers.frameworks import RunResult, as_run_result, is_sdk_object
from saucepan.providers.responses import is_response
from saucepan.providers.sdk_logprobs import extract, fields_of, is_unset, using
from saucepan.providers.tokens import Tokens

_FIELDS = frozenset(AgentInput.__struct_fields__)
_ERROR_FIELDS = frozenset(("error", "message", "detail", "object", "type", "code", "param"))
# In a response these hold objects, and in a user's own model they may hold anything.
_CONTAINERS = ("choices", "candidates", "output", "outputs")


def agent_inputs(responses: object) -> list[AgentInput]:
    """Validate `responses` exactly as if they had been posted."""
    extracted: list[Tokens] = []
    agents = [
        {
            name: extract(value, extracted) if name in ("response", "logprobs") else value
            for name, value in agent.items()
        }
        for agent in agent_dicts(responses)
    ]
    inputs = decode(to_json({"agents": agents}), LoggedRound).agents
    if extracted:
        with using(extracted):
            read_responses(inputs)
    return inputs


def agent_dicts(responses: object) -> list[Mapping[str, Any]]:
    """Return a round's `agents`, from a list of responses, a dict of them by name, or one response."""
    if isinstance(responses, Mapping) and not is_response(responses) and as_run_result(responses) is None:
        if _is_agent(responses) and not _FIELDS.isdisjoint(responses):
            return [_agent(responses, 0)]
        return [{"agent": name, **_agent(each, i)} for i, (name, each) in enumerate(responses.items())]
    single = isinstance(responses, Mapping | str) or hasattr(responses, "model_dump")
    if single or not isinstance(responses, Iterable):
        return [_agent(responses, 0)]
    return [_agent(each, index) for index, each in enumerate(responses)]


def to_json(value: object) -> bytes:
    """Return the JSON of a value that may hold SDKs' objects, without importing any SDK."""
    try:
        try:
            return _ENCODER.encode(value)
        except UnicodeEncodeError:
            # A token can be half a surrogate pair, which only an escape can carry.
            return json.dumps(value, default=_plain).encode()
    except (TypeError, RecursionError) as error:
        raise invalid("agents", f"cannot be written as JSON: {error}") from None


def plain_answer(answer: object) -> object:
    """Return an answer with its pydantic models as dicts, keyed as in the JSON schema that the model was given."""
    try:
        return _without_models(answer)
    except RecursionError:
        raise invalid("answer", "is nested too deeply") from None


def _without_models(value: Any) -> object:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {name: _without_models(member) for name, member in value.items()}
    return [_without_models(member) for member in value] if isinstance(value, list | tuple) else value


def _agent(value: object, index: int) -> Mapping[str, Any]:
    if isinstance(value, BaseException):
        return {"error": f"{type(value).__name__}: {value}".removesuffix(": ")}
    if value is None:
        return {"error": "no response"}
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, Mapping) and _is_agent(value):
        fields = dict(value)
    else:
        fields = {"answer" if _is_answer(value, index) else "response": value}
    for name, member in fields.items():
        # msgspec would write these as null, which means something else.
        if isinstance(member, float | np.floating) and not math.isfinite(member):
            raise invalid(f"agents[{index}].{name}", f"is {member}; send a finite number, or None")
    response = fields.get("response")
    if isinstance(failure := response or fields.get("error"), BaseException):
        return {**fields, "response": None, **_agent(failure, index)}
    if isinstance(response, Iterator | list):
        fields["response"] = list(response)
    elif result := as_run_result(response):
        fields = _from_run(result) | fields | {"response": result.response}
    if "answer" in fields:
        fields["answer"] = plain_answer(fields["answer"])
    return fields


def _from_run(result: RunResult) -> dict[str, Any]:
    """Return the fields that give a run's output. As text, a structured output can be read under any answer kind."""
    if result.error:
        return {"error": result.error}
    if (output := plain_answer(result.output)) is None:
        return {}
    if isinstance(output, dict | list):
        return {"text": to_json(output).decode()}
    if not isinstance(output, str) or isinstance(output, enum.Enum):
        return {"answer": output}
    # Where the output is the model's own text, the response also says how it ended.
    return {} if result.text == output else {"text": output}


def _is_answer(value: object, index: int) -> bool:
    """Return whether `value` is a number, an enum's member, or an instance of the user's own model or dataclass."""
    if isinstance(value, int | float | np.number | enum.Enum):
        return True
    fields: dict[str, Any] | None
    if isinstance(value, Struct):
        fields = asdict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    else:
        fields = fields_of(value) if hasattr(value, "model_dump") else None
    if fields is None or as_run_result(value) or ("error" in fields and fields.keys() <= _ERROR_FIELDS):
        return False
    if is_response({n: v for n, v in fields.items() if n not in _CONTAINERS or not _holds_scalars(v)}):
        return False
    if is_sdk_object(value, fields):
        raise invalid(
            f"agents[{index}]",
            f"is a {type(value).__name__}, which looks like an SDK's object but is no response that Saucepan can read; "
            'pass the whole response, its text as {"text": …}, or a structured answer as {"answer": …}',
            code="unknown_response",
        )
    return True


def _holds_scalars(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str | int | float)


def _is_agent(value: Mapping[str, Any]) -> bool:
    if not value.keys().isdisjoint(("agent", "answer", "entropy")):
        return True
    return value.keys() <= _FIELDS and not isinstance(value.get("error"), Mapping)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if (fields := fields_of(value)) is not None:
        return fields
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterator):
        return list(value)
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, Raw):
        return json.loads(bytes(value))
    return None if isinstance(value, bytes) or is_unset(type(value)) else str(value)


_ENCODER = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number")
