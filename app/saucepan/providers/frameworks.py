"""Recognising the results of agent frameworks and the objects of SDKs, without importing any of them."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

_SDK_PACKAGES = (
    *("openai", "anthropic", "google", "vertexai", "mistralai", "cohere", "groq", "together", "fireworks", "cerebras"),
    *("ollama", "xai_sdk", "azure", "huggingface_hub", "litellm", "llama_index", "haystack", "crewai", "smolagents"),
    *("langchain_core", "autogen_core", "autogen_agentchat", "pydantic_ai", "claude_agent_sdk", "strands"),
)
# What a server says about a reply, which no model is asked to write. Names are in lower case, with no underscores.
_REPLY_DETAILS = frozenset(("usage", "usagemetadata", "tokenusage", "finishreason", "stopreason", "incompletedetails"))
_ENVELOPE = frozenset(("id", "object", "model", "created", "createdat", "status"))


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


def is_sdk_object(value: object, fields: Mapping[str, Any]) -> bool:
    """Return whether an object with these fields comes from a provider's SDK, and is not the user's own model."""
    if type(value).__module__.partition(".")[0] in _SDK_PACKAGES:
        return True
    names = {name.replace("_", "").lower(): member for name, member in fields.items()}
    # A user's `usage` is a word or a number, and a server's is an object.
    details = {
        name
        for name in _REPLY_DETAILS & names.keys()
        if name != "usage" or not isinstance(names[name], str | int | float)
    }
    envelope = _ENVELOPE & names.keys()
    return bool(details and len(details | envelope) >= 2) or ("object" in envelope and len(envelope) >= 3)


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
    response: dict[str, Any] = {"output": items, "model": _model_name(result.last_agent)}
    response["id"] = result.last_response_id
    # After a handoff to another model, the run's tokens have no one price.
    if all(_model_name(item.agent) == response["model"] for item in result.new_items):
        response["usage"] = result.context_wrapper.usage
    # For chat completions the SDK drops the finish reason, so only the count of tokens shows that they ran out.
    limit = result.last_agent.model_settings.max_tokens
    if limit and result.raw_responses and result.raw_responses[-1].usage.output_tokens >= limit:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    messages = [item for item in items if getattr(item, "type", None) == "message"]
    text = "".join(getattr(part, "text", "") for message in messages[-1:] for part in message.content)
    return RunResult(response, result.final_output, text=text)


def _model_name(agent: Any) -> str | None:
    return agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)


def _failed(error: BaseException | None) -> str | None:
    return None if error is None else f"{type(error).__name__}: {error}"
