import json

import pytest

from saucepan.core.settings import ReadingOptions
from saucepan.inputs.python_objects import agent_inputs
from saucepan.inputs.reduced import reduce_round
from saucepan.inputs.rounds import read_round
from tests.harness.replies import chat, function_call
from tests.harness.shared import data

MIXED = [
    {"response": chat("The answer is 3.10.", ["The answer is", " 3", ".10", "."]), "signals": {"verifier": 0.5}},
    {"agent": "2", "text": "I make it 3.1", "logprobs": [[-1, -2, -3]]},
    {"text": "4", "logprobs": [-0.5]},
    {"answer": "5", "answer_text": "five, I think"},
    {"text": "4", "logprobs": [[-1, -2]], "entropy": None},
    chat("63 - 10 = 53", finish_reason="length"),
    chat(None, tool_calls=[function_call("final_answer", '{"answer": 4, "note": "x"}')]),
    chat('{"answer": 4}'),
    chat("4", finish_reason="content_filter"),
    chat(""),
    {"error": {"message": "Rate limit"}},
    TimeoutError(),
    {"answer": None},
]


def without_method(parsed):
    """`found_by` is the agent's. That of the round's distinct answers is not used."""
    return parsed.agents, [(a.key, a.shown, a.source) for a in parsed.answers], parsed.warnings, parsed.widths


def assert_reads_alike_when_reduced(agents, options):
    parsed = read_round(agent_inputs(agents), options)
    reduced = json.loads(json.dumps(reduce_round(parsed, options)))
    again = read_round(agent_inputs(reduced), options)
    assert (without_method(again), again.entropy_waived) == (without_method(parsed), parsed.entropy_waived)
    return reduced


@pytest.mark.parametrize(
    "options",
    [
        ReadingOptions(),
        ReadingOptions("number"),
        ReadingOptions("json", answer_fields=("answer",)),
        ReadingOptions(answer_options={"A": "4", "B": "5"}),
        ReadingOptions(answer_pattern=r"is ([\d.]+\d)"),
    ],
)
@pytest.mark.parametrize("agents", [MIXED, [{"text": "4", "entropy": None}], ["4"]])
def test_a_reduced_round_is_read_as_the_whole_one_was(agents, options):
    assert_reads_alike_when_reduced(agents, options)


def test_a_reduced_round_has_the_answer_and_none_of_the_reply():
    reduced = assert_reads_alike_when_reduced(MIXED[:1], ReadingOptions())
    assert reduced[0]["answer"] == "3.10" and "The answer" not in json.dumps(reduced)


def test_every_recorded_response_is_read_alike_when_reduced():
    for path in data("responses/recorded").iterdir():
        assert_reads_alike_when_reduced([{"response": json.loads(path.read_text())}], ReadingOptions())
