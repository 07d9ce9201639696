import pytest

from tests.harness.replies import chat, read

UNCUED = "63 - 10 = 53"
CUED = "The answer is 68.\nTo check it, take 63 and"


def message(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


def gemini(text, reason):
    return {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]}


def langchain(field):
    return lambda text, reason: {"content": text, "response_metadata": {field: reason}}


# For each provider: a reply, and its reasons for ending normally, for being cut short, and for not voting at all.
PROVIDERS = {
    "OpenAI chat and Mistral": (
        lambda text, reason: chat(text, finish_reason=reason),
        ["stop", "eos", "", None],
        ["length", "model_length", "a_reason_of_next_year"],
        ["content_filter", "error", "insufficient_system_resource"],
    ),
    "OpenAI stream": (
        lambda text, reason: [
            {"choices": [{"delta": {"content": text}, "finish_reason": None}]},
            {"choices": [{"delta": {}, "finish_reason": reason}]},
        ],
        ["stop"],
        ["length", None],
        ["content_filter"],
    ),
    "Responses": (
        lambda text, reason: {"output": [message(text)], "incomplete_details": reason and {"reason": reason}},
        [None],
        ["max_output_tokens", "reasoning_deadline_exceeded"],
        ["content_filter"],
    ),
    "Responses status": (
        lambda text, reason: {"output": [message(text)], "status": reason},
        ["completed"],
        ["incomplete", "cancelled", "in_progress"],
        ["failed"],
    ),
    "Responses stream": (
        lambda text, reason: [
            {"type": "response.created", "response": {"output": []}},
            {"type": "response.output_text.delta", "output_index": 0, "delta": text},
            {"type": f"response.{reason}", "response": {"output": []}},
        ],
        ["completed"],
        ["incomplete", "in_progress"],
        ["failed"],
    ),
    "Anthropic": (
        lambda text, reason: {"role": "assistant", "content": [{"type": "text", "text": text}], "stop_reason": reason},
        ["end_turn", "stop_sequence"],
        ["max_tokens", "model_context_window_exceeded", "pause_turn"],
        ["refusal", "schema_enforcement_failed"],
    ),
    "Anthropic stream": (
        lambda text, reason: [
            {"type": "message_start", "message": {"stop_reason": None}},
            {"type": "content_block_delta", "delta": {"text": text}},
            {"type": "message_delta", "delta": {"stop_reason": reason}},
        ],
        ["end_turn"],
        ["max_tokens", None],
        ["refusal"],
    ),
    "Gemini": (
        gemini,
        ["STOP", 1],
        ["MAX_TOKENS", 2],
        ["SAFETY", "MODEL_ARMOR", "LANGUAGE", "MALFORMED_RESPONSE", "OTHER", "IMAGE_SAFETY", "UNEXPECTED_TOOL_CALL", 3],
    ),
    "Bedrock": (
        lambda text, reason: {"output": {"message": {"content": [{"text": text}]}}, "stopReason": reason},
        ["end_turn"],
        ["max_tokens"],
        ["guardrail_intervened", "content_filtered", "malformed_model_output"],
    ),
    "Bedrock stream": (
        lambda text, reason: [
            {"messageStart": {"role": "assistant"}},
            {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}},
            {reason: {"message": "Slow down"}} if "Exception" in reason else {"messageStop": {"stopReason": reason}},
        ],
        ["end_turn"],
        ["max_tokens", ""],
        ["throttlingException", "modelStreamErrorException"],
    ),
    "xAI": (
        lambda text, reason: {"outputs": [{"message": {"content": text}, "finishReason": reason}]},
        ["REASON_STOP"],
        ["REASON_MAX_LEN", "REASON_TIME_LIMIT"],
        [],
    ),
    "Cohere": (
        lambda text, reason: {"message": {"content": [{"text": text}]}, "finish_reason": reason},
        ["COMPLETE", "STOP_SEQUENCE"],
        ["MAX_TOKENS", "TIMEOUT"],
        ["ERROR"],
    ),
    "Ollama": (
        lambda text, reason: {"message": {"content": text}, "done": bool(reason), "done_reason": reason},
        ["stop"],
        ["length", None],
        [],
    ),
    "llama.cpp": (lambda text, reason: {"content": text, "stop": True, "stop_type": reason}, ["word"], ["limit"], []),
    "TGI": (
        lambda text, reason: {"generated_text": text, "details": {"finish_reason": reason}},
        ["eos_token"],
        ["length"],
        [],
    ),
    "vLLM": (lambda text, reason: {"outputs": [{"text": text, "finish_reason": reason}]}, ["stop"], ["length"], []),
    "SGLang": (
        lambda text, reason: {"text": text, "meta_info": {"finish_reason": {"type": reason}}},
        ["stop"],
        ["length", "abort"],
        [],
    ),
    "AutoGen": (
        lambda text, reason: {"content": text, "finish_reason": reason},
        ["stop", "unknown"],
        ["length"],
        ["content_filter"],
    ),
    "LangChain": (langchain("finish_reason"), ["stop", "stopstop"], ["length"], ["content_filter", "SAFETY"]),
    "LangChain on Anthropic": (langchain("stop_reason"), ["end_turn"], ["max_tokens"], ["refusal"]),
    "LangChain on Bedrock": (langchain("stopReason"), ["end_turn"], ["max_tokens"], ["guardrail_intervened"]),
    "LangChain on Responses": (langchain("status"), ["completed"], ["incomplete"], ["failed"]),
    "pydantic-ai": (
        lambda text, reason: {
            "kind": "response",
            "parts": [{"part_kind": "text", "content": text}],
            "finish_reason": reason,
        },
        ["stop"],
        ["length"],
        ["content_filter", "error"],
    ),
}


def vote(response, **fields):
    verdict = read({"response": response, "entropy": None, **fields}, answer_kind="number")
    codes = [each.code for each in verdict.warnings if each.agent]
    return verdict.agents[0].answer, codes[0] if codes else None


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_reply_that_was_cut_short_votes_only_by_a_cue_and_one_that_failed_does_not_vote(name):
    reply, normal, cut_short, failed = PROVIDERS[name]
    for reason in normal:
        assert vote(reply(UNCUED, reason)) == ("53", None), reason
    for reason in cut_short:
        assert vote(reply(UNCUED, reason)) == (None, "truncated"), reason
        assert vote(reply(CUED, reason)) == ("68", "truncated"), reason
        assert vote(reply(UNCUED, reason), answer=4) == ("4", None), reason
    for reason in failed:
        assert vote(reply(CUED, reason)) in ((None, "refusal"), (None, "provider_error")), reason


@pytest.mark.parametrize(
    "response",
    [
        {"error": {"code": 502, "message": "Upstream"}, "choices": chat(CUED)["choices"]},
        {"choices": [{"message": {"content": CUED}, "error": {"code": 502, "message": "Upstream"}}]},
        {"Error": {"Code": "ThrottlingException", "Message": "Upstream"}},
        {"Message": "Upstream"},
    ],
)
def test_an_error_in_a_body_is_named(response):
    verdict = read({"response": response})
    assert (verdict.agents[0].answer, verdict.agents[0].error) == (None, "Upstream")


def test_a_stream_that_says_done_needs_no_reason():
    assert vote([{"choices": [{"delta": {"content": UNCUED}, "finish_reason": None}]}, "[DONE]"]) == ("53", None)
