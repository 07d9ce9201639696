import base64
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saucepan import Invalid
from tests.harness.replies import chat, entries, function_call, logprob_of, read
from tests.harness.shared import data


def logprob(response, **settings):
    (agent,) = read({"response": response}, **settings).agents
    assert agent.answer is not None
    return agent.answer_logprob


def of_tokens(tokens, text=None, **settings):
    return logprob(chat("".join(tokens) if text is None else text, tokens), **settings)


TOKENS = ["The answer is", " 4", "2", "."]
TEXT = "".join(TOKENS)
ENTRIES = entries(TOKENS)
VALUES = [entry["logprob"] for entry in ENTRIES]
PAIRS = list(zip(TOKENS, VALUES, strict=True))
TGI = [{"text": token, "logprob": value} for token, value in PAIRS]
SHAPES = {
    "chat": chat(TEXT, TOKENS),
    "chat stream": [{"choices": [{"delta": {"content": e["token"]}, "logprobs": {"content": [e]}}]} for e in ENTRIES],
    "one choice of a chat": chat(TEXT, TOKENS)["choices"][0],
    "legacy": {"choices": [{"text": TEXT, "logprobs": {"tokens": TOKENS, "token_logprobs": VALUES}}]},
    "Together's bare number": [{"choices": [{"text": token, "logprobs": value}]} for token, value in PAIRS],
    "Responses": {
        "output": [{"type": "message", "content": [{"type": "output_text", "text": TEXT, "logprobs": ENTRIES}]}]
    },
    "Responses deltas": [
        {"type": "response.output_text.delta", "output_index": 0, "delta": e["token"], "logprobs": [e]} for e in ENTRIES
    ],
    "Gemini": {
        "candidates": [
            {
                "content": {"parts": [{"text": "42?", "thought": True}, {"text": TEXT}]},
                "logprobsResult": {"chosenCandidates": [{"token": t, "logProbability": v} for t, v in PAIRS]},
            }
        ]
    },
    "vLLM offline": {
        "text": TEXT,
        "token_ids": [7] * 4,
        "logprobs": [{"7": {"logprob": v, "decoded_token": t}, "8": {"logprob": -9}} for t, v in PAIRS],
    },
    "xAI": {"outputs": [{"message": {"content": TEXT}, "logprobs": {"content": ENTRIES}}]},
    "SGLang": {"text": TEXT, "meta_info": {"output_token_logprobs": [[v, 1, t] for t, v in PAIRS]}},
    "llama.cpp": {"content": TEXT, "completion_probabilities": ENTRIES},
    "llama.cpp after sampling": {
        "content": TEXT,
        "completion_probabilities": [{"token": t, "prob": 2.718281828459045**v} for t, v in PAIRS],
    },
    "llama.cpp of 2024": {
        "content": TEXT,
        "completion_probabilities": [
            {"content": t, "probs": [{"tok_str": "~", "prob": 0.001}, {"tok_str": t, "prob": 2.718281828459045**v}]}
            for t, v in PAIRS
        ],
    },
    "Ollama": {"response": TEXT, "done": True, "logprobs": ENTRIES},
    "TGI": {"generated_text": TEXT, "details": {"tokens": [*TGI, {"text": "[END]", "logprob": -1, "special": True}]}},
    "TGI stream": [{"token": token, "generated_text": None} for token in TGI],
    "Cohere": {
        "message": {"content": [{"text": TEXT}]},
        "finish_reason": "COMPLETE",
        "logprobs": [
            {"text": TOKENS[0], "logprobs": VALUES[:1]},
            {"text": " 42", "logprobs": VALUES[1:3]},
            {"text": ".", "logprobs": VALUES[3:]},
        ],
    },
    "LangChain": {"content": TEXT, "response_metadata": {"logprobs": {"content": ENTRIES}}},
    "AutoGen": {"content": TEXT, "finish_reason": "stop", "logprobs": ENTRIES},
    "pydantic-ai": {
        "kind": "response",
        "parts": [{"part_kind": "text", "content": TEXT}],
        "provider_details": {"logprobs": ENTRIES},
    },
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_with_tokens_gives_the_answers_logprob(name):
    assert logprob(SHAPES[name]) == pytest.approx(logprob_of(1, 2))


@pytest.mark.parametrize(
    ("tokens", "kind", "positions"),
    [
        (["It is", " 42", ", so the answer is", " 42"], "number", [1]),
        (["142", ",", " 42", ".5,", " -", "42", " and 1/", "42", ". The answer is", " 42"], "number", [9]),
        (["The answer is", " ", "42", "\n"], "number", [2]),
        (["Parisians love", " paris", ". The answer is", " Paris"], "text", [1]),
        (["The answer is", " New", " York", "."], "text", [1, 2]),
        (["A", " plan is needed. The answer is", " (A", ")."], "choice", [2]),
        (["A", " lack of eyesight needs", " Vitamin", " A", ". Answer: Vitamin A"], "meaning", [2, 3]),
        (["<think>", "42", "</think>", "The answer is", " 42"], "number", [4]),
        (["答案", "是", "42", "。\n", "The answer is", " 42"], "number", [2]),
    ],
)
def test_the_tokens_that_first_spell_the_answer_as_whole_words_count(tokens, kind, positions):
    assert of_tokens(tokens, answer_kind=kind) == logprob_of(*positions)


def test_under_json_only_the_counted_values_count():
    tokens = ['{"note": "', "refund", '", "verdict": "', "ref", "und", '", "amount":', " 20", "}"]
    assert of_tokens(tokens, answer_kind="json", answer_fields=["verdict", "amount"]) == logprob_of(3, 4, 6)


def test_a_tool_calls_tokens_count_where_the_server_lists_them():
    tokens = [
        "I refund",
        " 20",
        '<tool_call>{"name": "refund", "arguments": ',
        '{"amount":',
        " 20",
        "}}",
        "</tool_call>",
    ]
    response = chat("I refund 20", tokens, "tool_calls", tool_calls=[function_call("refund", '{"amount": 20}')])
    assert logprob(response, answer_kind="json") == logprob_of(2, 4)
    response["choices"][0]["logprobs"]["content"][2:] = []
    assert logprob(response, answer_kind="json") is None


def halves(first, second, as_bytes=list):
    return [{"token": first, "bytes": as_bytes(b" \xc3")}, {"token": second, "bytes": as_bytes(b"\x89")}]


@pytest.mark.parametrize(
    "start",
    [
        halves(" \ufffd", "\ufffd"),
        halves(" ", ""),
        halves(" ", "", lambda raw: base64.b64encode(raw).decode()),
        [" \\xc3", "\\x89"],
        ["bytes: \\xc3", "bytes:\\x89"],
        ["▁<0xC3>", "<0x89>"],
        ["ĠÃ", "ī"],
        ["", " É"],
    ],
)
def test_a_character_split_between_tokens_counts_both(start):
    assert of_tokens(["Answer:", *start, "ire"], "Answer: Éire") == logprob_of(1, 2, 3)


@pytest.mark.parametrize(
    ("tokens", "text", "position"),
    [
        (["Perhaps", " 42", "</think>", "\n\n", "42", "<|im_end|>"], "42", 4),
        (["Say", ' "', "42", '".', "42"], "42", 4),
        (["ĊAnswer", ":", "Ġ42", "Ċ"], "Answer: 42", 2),
        (["▁Answer", ":", "▁42", "</s>"], "Answer: 42", 2),
        (["Answer", ":", " 42", "\nUser:"], "Answer: 42", 2),
        ([" 42", "."], "After some thought the answer is 42.", 0),
        (["\ufffd", "\ufffd", " Answer:", " 42"], "✓ Answer: 42", 3),
    ],
)
def test_tokens_are_aligned_although_they_do_not_equal_the_text(tokens, text, position):
    assert of_tokens(tokens, text) == logprob_of(position)


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["token_id:19", "token_id:17"], "42"),
        (["142"], "42"),
        (["Perhaps", " 42", ", but let me think about it for a little longer"], "42"),
        (["The answer", " 42", "."], "The answer is 42."),
        (["The answer is", " 4"], "The answer is 42."),
        ([" 42", "."], "It is 42, so the answer is 42."),
        (["Answer:", " \ufffd", "\ufffd", "ire"], "Answer: Éire"),
        ([{"token": None}], "42"),
        (["Answer:", {"token": " 42", "logprob": -9999.0}], "Answer: 42"),
        (["Answer:", {"token": " 42", "logprob": None}], "Answer: 42"),
        ([{"token": "Answer:", "logprob": 21.5}, " 42"], "Answer: 42"),
        ([{"token": "42", "logprob": 0, "top_logprobs": []}], "42"),
        (["A", *({"token": t, "logprob": 0, "top_logprobs": []} for t in ("nswer:", " 42"))], "Answer: 42"),
    ],
)
def test_it_is_null_where_it_would_be_a_guess(tokens, text):
    assert of_tokens(tokens, text) is None


def test_a_callers_answer_is_looked_up_in_the_response():
    def with_answer(answer, tokens):
        return read({"answer": answer, "response": chat("".join(tokens), tokens)}).agents[0].answer_logprob

    assert with_answer("A", ["A", " hunch. Answer:", " A"]) == logprob_of(2)
    assert with_answer("Rome", ["I say", " Rome", ". Answer:", " Paris"]) == logprob_of(1)
    assert with_answer("A", ["A", " hunch is that", " A", " beats the rest, but I cannot be sure of it at all"]) is None
    assert with_answer("7", TOKENS) is None


def test_what_the_caller_sends_wins_and_an_abstainer_has_none():
    (agent,) = read({"response": SHAPES["chat"], "answer_logprob": -3, "signals": {"verifier": 0.8}}).agents
    assert (agent.answer_logprob, agent.signals) == (-3, {"verifier": 0.8})
    assert read({"answer": None, "answer_logprob": -3}).agents[0].answer_logprob is None
    assert read({"text": TEXT, "logprobs": ENTRIES}).agents[0].answer_logprob == logprob_of(1, 2)


@pytest.mark.parametrize(
    "fields",
    [
        {"answer_logprob": 0.9},
        {"signals": {"a": float("nan")}},
        {"signals": {"a": "high"}},
        {"signals": dict.fromkeys("abcdefghi", 1)},
    ],
)
def test_bad_evidence_is_refused(fields):
    with pytest.raises(Invalid) as refusal:
        read({"answer": "4", **fields})
    assert refusal.value.pointer == f"/agents/0/{next(iter(fields))}"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text("aé答😀 ,\n", max_size=8),
    st.sampled_from(["Éire", "東京", "Rome"]),
    st.sets(st.integers(1, 40), max_size=12),
)
def test_any_split_into_bytes_counts_the_tokens_that_overlap_the_answer(before, answer, cuts):
    head = f"{before}\nAnswer: ".encode()
    whole = head + answer.encode() + b"\n"
    edges = [0, *sorted(cut for cut in cuts if cut < len(whole)), len(whole)]
    pieces = list(itertools.pairwise(edges))
    tokens = [{"token": whole[a:b].decode(errors="replace"), "bytes": list(whole[a:b])} for a, b in pieces]
    overlapping = [n for n, (a, b) in enumerate(pieces) if b > len(head) and a < len(whole) - 1]
    assert of_tokens(tokens, whole.decode(), answer_kind="text") == logprob_of(*overlapping)


@pytest.mark.parametrize(
    ("name", "from_the_end"),
    [
        ("cerebras_chat_reasoning", 1),
        ("hfrouter_bpe_markers_think", 2),
        ("hfrouter_fireworks_shape", 2),
        ("hfrouter_base64_bytes", 3),
        ("llamacpp_chat_thinking", 2),
        ("deepseek_chat", 2),
    ],
)
def test_recorded_replies_of_one_word_give_that_tokens_logprob(name, from_the_end):
    response = json.loads(data(f"responses/recorded/{name}.json").read_text())
    assert logprob(response) == response["choices"][0]["logprobs"]["content"][-from_the_end]["logprob"]
