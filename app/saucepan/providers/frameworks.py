"""The results of agent frameworks as agents. They are recognised by their attributes, so no framework is imported."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple


class RunResult(NamedTuple):
    """A run's last model response, and the `output` that the framework made of it, which is None if it made none.

    The response has the usage of the whole run. `text` is what the model wrote in it.
    """

    response: object
    output: object
    error: str | None = None
    text: str | None = None


def as_run_result(value: Any) -> RunResult | None:
    """Return the parts of a framework's result, or None if `value` is not one."""
    if isinstance(value, Mapping):
        # LangChain's `with_structured_output(include_raw=True)`.
        is_result = value.keys() == {"raw", "parsed", "parsing_error"}
        return RunResult(value["raw"], value["parsed"], _failed(value["parsing_error"])) if is_result else None
    if hasattr(type(value), "all_messages_json"):
        return _pydantic_ai(value)
    if hasattr(type(value), "final_output_as"):
        return _openai_agents(value)
    return None


def _pydantic_ai(result: Any) -> RunResult:
    if not getattr(result, "is_complete", True):
        return RunResult(None, None, "the run is still streaming")
    try:
        # A streamed run keeps its output in `result`, which raises if the run was stopped.
        output = getattr(getattr(result, "result", result), "output", None)
    except RuntimeError as error:
        return RunResult(None, None, _failed(error))
    # A run that waits for approval of its tool calls has those as its answer.
    deferred = type(output).__name__ == "DeferredToolRequests"
    usage = result.usage if dataclasses.is_dataclass(result.usage) else result.usage()
    response = dataclasses.replace(result.response, usage=usage)
    return RunResult(response, None if deferred else output, text=response.text)


def _openai_agents(result: Any) -> RunResult:
    if result.final_output is None and not getattr(result, "interruptions", None):
        return RunResult(None, None, "the run has no final output")
    items = result.raw_responses[-1].output if result.raw_responses else []
    response = {"output": items, "model": _model_name(result.last_agent)}
    # After a handoff to another model, the run's tokens have no one price.
    if all(_model_name(item.agent) == response["model"] for item in result.new_items):
        response["usage"] = result.context_wrapper.usage
    return RunResult(response, result.final_output)


def _model_name(agent: Any) -> str | None:
    return agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)


def _failed(error: BaseException | None) -> str | None:
    return None if error is None else f"{type(error).__name__}: {error}"
