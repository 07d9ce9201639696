"""Hosted tools, fallbacks, and the APIs that are not chat completions. Bodies go through their SDKs' own types."""

import json

import pytest
from anthropic.types.beta import BetaMessage, BetaRawMessageStreamEvent
from google.genai.interactions import Interaction, InteractionSSEEvent
from mistralai.client.models import ConversationEvents, ConversationResponse
from openai.types.responses import Response, ResponseOutputItem
from pydantic import TypeAdapter

from saucepan.formats.decoding import decode
from saucepan.inputs.python_objects import agent_inputs, to_json
from saucepan.inputs.schemas import AgentInput
from saucepan.providers.responses import read_response
from tests.harness.replies import chat


def completions(response):
    """Return the choices, which must be the same whether the response comes from Python or is posted as JSON."""
    (sent,) = agent_inputs([response])
    posted = decode(to_json({"response": response}), AgentInput)
    direct, through_json = (read_response(each.response, "response") for each in (sent, posted))
    assert direct == through_json
    return direct


def reading(response):
    """Return the text, the calls, and how the reply ended."""
    (only,) = completions(response)
    calls = [(call.name, json.loads(call.arguments or "{}")) for call in only.tool_calls]
    return only.text, calls, only.failure[0] if only.failure else only.cut_short_by


def tokens(response):
    usage = completions(response)[0].usage
    return usage.input_tokens, usage.output_tokens


def typed(kind, values):
    return TypeAdapter(list[kind]).validate_python(values)


DONE = {"id": "i", "call_id": "c", "status": "completed"}
MESSAGE = {"id": "m", "status": "completed", "type": "message", "role": "assistant"}
MESSAGE |= {"content": [{"type": "output_text", "text": "42", "annotations": []}]}
SHELL = DONE | {"type": "shell_call", "action": {"commands": ["ls"]}}
PATCH = DONE | {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "a"}}
SEARCH = DONE | {"type": "tool_search_call", "arguments": {"query": "q"}}
FUNCTION = DONE | {"type": "function_call", "name": "f", "arguments": "{}"}
HOSTED = {
    "a shell with its output": [SHELL, DONE | {"type": "shell_call_output", "output": []}],
    "a shell in a container": [SHELL | {"environment": {"type": "container_reference", "container_id": "c"}}],
    "a patch": [PATCH, DONE | {"type": "apply_patch_call_output"}],
    "a search for tools": [SEARCH | {"execution": "server"}],
    "a function with its output": [FUNCTION, DONE | {"type": "function_call_output", "output": "1"}],
    "MCP": [DONE | {"type": "mcp_call", "name": "f", "arguments": "{}", "server_label": "s"}],
}


def responses(*items):
    return Response.construct(status="completed", output=typed(ResponseOutputItem, items))


@pytest.mark.parametrize("name", HOSTED)
def test_a_tool_that_the_provider_ran_is_not_the_answer(name):
    assert reading(responses(*HOSTED[name], MESSAGE)) == ("42", [], None)
    events = [{"type": "response.output_item.done", "output_index": 0, "item": item} for item in HOSTED[name]]
    events.append({"type": "response.output_text.delta", "output_index": 1, "delta": "42"})
    assert reading(events) == ("42", [], None)


@pytest.mark.parametrize(
    ("item", "name"),
    [
        (SHELL | {"environment": {"type": "local"}}, "shell_call"),
        (PATCH, "apply_patch_call"),
        (SEARCH | {"execution": "client"}, "tool_search_call"),
        ({"id": "i", "type": "mcp_approval_request", "name": "f", "arguments": "{}", "server_label": "s"}, "f"),
    ],
)
def test_a_call_that_waits_for_the_caller_is_the_answer(item, name):
    earlier = [each | {"call_id": "earlier"} for each in HOSTED["a shell with its output"]]
    assert [call[0] for call in reading(responses(*earlier, item))[1]] == [name]


FALLBACK = {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}, "trigger": {"type": "refusal"}}
BLOCKS = [
    {"type": "tool_use", "id": "t", "name": "f", "input": {}},
    {"type": "text", "text": "The answer is 4"},
    FALLBACK,
    {"type": "text", "text": "2."},
]
CLAUDE = {"id": "1", "type": "message", "role": "assistant", "usage": {"input_tokens": 1, "output_tokens": 1}}


def test_a_fallback_model_continues_the_sentence_and_is_the_agents_model():
    whole = BetaMessage.model_validate(CLAUDE | {"model": "b", "content": BLOCKS, "stop_reason": "end_turn"})
    events = [{"type": "message_start", "message": CLAUDE | {"model": "a", "content": []}}]
    for index, block in enumerate(BLOCKS):
        start = block | {"text": ""} if "text" in block else block
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        if "text" in block:
            events.append({"type": "content_block_delta", "index": index, "delta": block | {"type": "text_delta"}})
    events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}})
    for response in whole, typed(BetaRawMessageStreamEvent, events):
        assert reading(response) == ("The answer is 42.", [], None) and completions(response)[0].model == "b"


def output(text):
    return {"type": "model_output", "content": [{"type": "text", "text": text}]}


INTERACTION = {"id": "1", "model": "gemini", "status": "completed"}
INTERACTION |= {"usage": {"total_input_tokens": 7, "total_output_tokens": 2, "total_thought_tokens": 3}}
THOUGHT = {"type": "thought", "summary": [{"type": "text", "text": "9"}]}
CALL_STEP = {"type": "function_call", "id": "c", "name": "f", "arguments": {"a": 1}}


@pytest.mark.parametrize(
    ("status", "steps", "expected"),
    [
        ("completed", [output("7"), output("?") | {"type": "user_input"}, THOUGHT, output("42")], ("42", [], None)),
        ("completed", [{"type": "google_search_call", "id": "c", "arguments": {}}, output("42")], ("42", [], None)),
        ("requires_action", [CALL_STEP], ("", [("f", {"a": 1})], None)),
        ("incomplete", [output("4")], ("4", [], "incomplete")),
        ("failed", [], ("", [], "failed")),
    ],
)
def test_a_gemini_interaction(status, steps, expected):
    response = Interaction.model_validate(INTERACTION | {"status": status, "steps": steps})
    assert reading(response) == expected and tokens(response) == (7, 5)


def test_a_gemini_interaction_as_the_first_version_of_the_api_listed_it():
    assert reading(INTERACTION | {"outputs": [THOUGHT, {"type": "text", "text": "42"}]}) == ("42", [], None)


def test_a_streamed_gemini_interaction():
    events = [
        {"event_type": "interaction.created", "interaction": {"id": "1", "model": "gemini", "status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
        *({"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": text}} for text in "42"),
        {"event_type": "step.start", "index": 1, "step": CALL_STEP | {"arguments": {}}},
        {"event_type": "step.delta", "index": 1, "delta": {"type": "arguments_delta", "arguments": '{"a": 1}'}},
        {"event_type": "interaction.completed", "interaction": INTERACTION},
    ]
    events = typed(InteractionSSEEvent, events)
    assert reading(events) == ("42", [("f", {"a": 1})], None) and tokens(events) == (7, 5)
    assert reading(events[:3]) == ("4", [], "in_progress")


CONVERSATION_USAGE = {"prompt_tokens": 7, "completion_tokens": 5, "connector_tokens": 10, "total_tokens": 22}
REFERENCE = {"type": "tool_reference", "tool": "web_search", "title": "9"}


def test_a_mistral_conversation():
    content = [{"type": "text", "text": "It is 42"}, REFERENCE, {"type": "text", "text": "."}]
    outputs = [
        {"type": "tool.execution", "name": "web_search", "arguments": "{}"},
        {"type": "message.output", "model": "mistral", "content": content},
        {"type": "function.call", "tool_call_id": "c", "name": "f", "arguments": '{"a": 1}'},
    ]
    response = ConversationResponse(conversation_id="1", outputs=outputs, usage=CONVERSATION_USAGE)
    for each in response, {"conversationId": "1", "outputs": outputs, "usage": CONVERSATION_USAGE}:
        assert reading(each) == ("It is 42.", [("f", {"a": 1})], None) and tokens(each) == (17, 5)
        assert completions(each)[0].model == "mistral"


def test_a_streamed_mistral_conversation():
    def stream(*events):
        return typed(ConversationEvents, [{"event": each["type"], "data": each} for each in events])

    start = {"type": "conversation.response.started", "conversation_id": "1"}
    text = [{"type": "message.output.delta", "id": "m", "content": each} for each in ("4", "2", REFERENCE)]
    call = {"type": "function.call.delta", "id": "f", "name": "f", "tool_call_id": "c"}
    calls = [call | {"arguments": each} for each in ('{"a"', ": 1}")]
    whole = stream(start, *text, *calls, {"type": "conversation.response.done", "usage": CONVERSATION_USAGE})
    assert reading(whole) == ("42", [("f", {"a": 1})], None) and tokens(whole) == (17, 5)
    assert reading(stream(start, text[0])) == ("4", [], "the stream has no last chunk")
    error = {"type": "conversation.response.error", "message": "Overloaded", "code": 1}
    assert reading(stream(start, *text, error))[2] == "provider_error"


# boto3 has no types for these: the body is whatever the model's maker defined.
INVOKE_MODEL = {
    "Llama": (lambda reason: {"generation": "42", "stop_reason": reason}, "stop", "length"),
    "Titan": (
        lambda reason: {"inputTextTokenCount": 7, "results": [{"outputText": "42", "completionReason": reason}]},
        "FINISH",
        "LENGTH",
    ),
    "Mistral": (lambda reason: {"outputs": [{"text": "42", "stop_reason": reason}]}, "stop", "length"),
    "DeepSeek": (lambda reason: {"choices": [{"text": "42", "stop_reason": reason}]}, "stop", "length"),
    "Command": (
        lambda reason: {"id": "1", "generations": [{"text": "42", "finish_reason": reason}]},
        "COMPLETE",
        "MAX_TOKENS",
    ),
    "Command R": (lambda reason: {"text": "42", "finish_reason": reason}, "COMPLETE", "MAX_TOKENS"),
    "Claude's text": (lambda reason: {"completion": "42", "stop_reason": reason}, "stop_sequence", "max_tokens"),
    "Llama's stream": (
        lambda reason: [{"generation": "4", "stop_reason": None}, {"generation": "2", "stop_reason": reason}],
        "stop",
        "length",
    ),
}


@pytest.mark.parametrize("name", INVOKE_MODEL)
def test_a_body_of_bedrocks_invoke_model(name):
    body, normal, cut_short = INVOKE_MODEL[name]
    assert [reading(body(reason)) for reason in (normal, cut_short)] == [
        ("42", [], None),
        ("42", [], cut_short.lower()),
    ]


def test_invoke_models_tokens_and_guardrail():
    llama = {"generation": "42", "stop_reason": "stop", "prompt_token_count": 7, "generation_token_count": 5}
    metrics = {"amazon-bedrock-invocationMetrics": {"inputTokenCount": 7, "outputTokenCount": 5}}
    assert tokens(llama) == tokens([{"outputs": [{"text": "4"}]}, {"outputs": [{"text": "2"}]} | metrics]) == (7, 5)
    assert reading(llama | {"amazon-bedrock-guardrailAction": "INTERVENED"})[2] == "refusal"


def test_the_stop_sequence_that_vllm_reports_is_no_finish_reason():
    choice = {"text": "42", "finish_reason": "stop", "stop_reason": "###"}
    assert reading({"choices": [choice]}) == reading({"outputs": [choice]}) == ("42", [], None)


CAMEL_CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}


def test_the_objects_of_coheres_typescript_sdk():
    message = {"role": "assistant", "content": [{"type": "text", "text": "42"}]}
    usage = {"billedUnits": {"inputTokens": 7, "outputTokens": 5}, "tokens": {"inputTokens": 500, "outputTokens": 9}}
    whole = {"id": "1", "finishReason": "MAX_TOKENS", "message": message, "usage": usage}
    assert reading(whole) == ("42", [], "max_tokens") and tokens(whole) == (7, 5)
    events = [
        {"type": "message-start"},
        {"type": "tool-call-start", "index": 0, "delta": {"message": {"toolCalls": CAMEL_CALL}}},
        {"type": "message-end", "delta": {"finishReason": "TOOL_CALL", "usage": usage}},
    ]
    called = whole | {"finishReason": "TOOL_CALL", "message": {"toolCalls": [CAMEL_CALL]}}
    assert reading(events) == reading(called) == ("", [("f", {"a": 1})], None) and tokens(events) == (7, 5)


def test_the_events_of_mistrals_typescript_sdk():
    def event(text, reason, **fields):
        return {"data": {"choices": [{"index": 0, "delta": {"content": text}, "finishReason": reason}], **fields}}

    events = [event("4", None), event("2", "stop", usage={"promptTokens": 7, "completionTokens": 5})]
    assert reading(events) == ("42", [], None) and tokens(events) == (7, 5)
    assert reading(events[:1]) == ("4", [], "the stream has no last chunk")


def test_each_choice_has_an_id_of_its_own_whether_sent_together_or_apart():
    choices = [chat("4")["choices"][0] | {"index": index} for index in range(2)]
    together = [each.id for each in completions({"id": "c", "choices": choices})]
    assert together == [completions({"id": "c", "choices": [each]})[0].id for each in choices] == ["c/0", "c/1"]
    assert completions({"choices": choices})[0].id is None
