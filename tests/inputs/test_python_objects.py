import dataclasses
import decimal
import enum
import json

import anthropic.types
import msgspec
import openai
import pydantic
import pytest

from saucepan import Invalid, Tracker
from tests.harness.replies import chat, function_call


class Choice(enum.Enum):
    REFUND = "refund"
    DENY = "deny"


class Decision(pydantic.BaseModel):
    verdict: Choice
    amount: decimal.Decimal = pydantic.Field(alias="amountDue")


@dataclasses.dataclass(slots=True)
class PlainDecision:
    verdict: str
    amountDue: float


class StructDecision(msgspec.Struct):
    verdict: str
    amountDue: float


VALUE = {"verdict": "refund", "amountDue": 12.5}
DECISION = Decision(verdict="refund", amountDue="12.50")


def test_numbers_are_answers():
    assert Tracker().add_round([68, 68.0, "68"]).votes == {"68": 3}


def test_models_and_dataclasses_are_the_same_vote_as_their_json():
    same = [DECISION, {"answer": DECISION}, PlainDecision(**VALUE), StructDecision(**VALUE), json.dumps(VALUE)]
    tracker = Tracker(answer_kind="json")
    verdict = tracker.add_round([*same, Decision(verdict="deny", amountDue=0)])
    assert (json.loads(verdict.answer), sorted(verdict.votes.values())) == (VALUE, [1, 5])
    assert tracker.gate(answer=DECISION).passed
    assert not tracker.gate(answer=PlainDecision("refund", 12)).passed


@pytest.mark.parametrize(
    "fields", [{"answer": "B"}, {"message": "Approved"}, {"output": "B"}, {"choices": ["A"]}, {"error": 0, "line": 3}]
)
def test_a_model_whose_fields_are_named_like_a_responses_is_an_answer(fields):
    model = pydantic.create_model("Own", **{name: (type(value), value) for name, value in fields.items()})
    assert json.loads(Tracker(answer_kind="json").add_round(model()).answer) == fields


def test_a_root_model_and_an_enum_are_their_values():
    assert Tracker(answer_kind="json").add_round([pydantic.RootModel[list[int]]([2, 3]), "[2,3]"]).agreement == 1
    assert Tracker().add_round([Choice.REFUND, "refund"]).votes == {"refund": 2}


def test_a_model_under_another_kind_names_the_setting():
    with pytest.raises(Invalid, match="answer_kind is json"):
        Tracker().add_round([DECISION])


def test_the_sdks_parsed_outputs_are_the_same_vote(models):
    client = openai.OpenAI(base_url=models.url, api_key="none")
    request = {"model": "m", "messages": [{"role": "user", "content": "?"}]}
    models.intercept = lambda request: (200, chat(json.dumps(VALUE)), {})
    parsed = client.chat.completions.parse(**request, response_format=Decision)
    block = anthropic.types.ParsedTextBlock[Decision](type="text", text=json.dumps(VALUE), parsed_output=DECISION)
    message = anthropic.types.ParsedMessage.construct(type="message", role="assistant", content=[block])
    replies = [parsed, parsed.choices[0].message, parsed.choices[0].message.parsed, message, message.parsed_output]
    assert list(Tracker(answer_kind="json").add_round(replies).votes.values()) == [5]

    calls = [function_call("Decision", json.dumps(VALUE))]
    models.intercept = lambda request: (200, chat(None, None, "tool_calls", tool_calls=calls), {})
    parsed = client.chat.completions.parse(**request, tools=[openai.pydantic_function_tool(Decision)])
    assert json.loads(Tracker(answer_kind="json").add_round(parsed).answer) == [
        {"name": "Decision", "arguments": VALUE}
    ]


def test_mistrals_unset_fields_and_stream_events_are_read():
    """These stand in for the classes of its SDK."""
    unset = pydantic.create_model("Unset")()
    event = pydantic.create_model("CompletionEvent", data=(object, ...))
    deltas = [({"content": unset, "tool_calls": unset}, None), ({"content": "42", "tool_calls": unset}, "stop")]
    events = [event(data={"choices": [{"delta": delta, "finish_reason": reason}]}) for delta, reason in deltas]
    assert Tracker().add_round([chat("42", tool_calls=unset), iter(events)]).votes == {"42": 2}


def own(**fields):
    return pydantic.create_model("Own", **{name: (object, value) for name, value in fields.items()})()


@pytest.mark.parametrize(
    "value",
    [
        anthropic.types.TextBlock(type="text", text="4"),
        openai.types.Batch.construct(id="1", status="failed"),
        own(id="1", status="failed", reply="The answer is 4", usage={"tokens": 3}),
        own(reply="The answer is 4", finishReason="length", model="m"),
        own(id="1", object="generation", created=1, reply="The answer is 4"),
    ],
)
def test_an_unknown_sdk_object_is_refused_with_what_to_pass(value):
    with pytest.raises(Invalid, match=f'is a {type(value).__name__}.*"text".*"answer"') as refusal:
        Tracker().add_round(["4", value])
    assert (refusal.value.code, refusal.value.pointer) == ("unknown_response", "/agents/1")
    assert Tracker(answer_kind="json").add_round([{"answer": value}]).answer


@pytest.mark.parametrize(
    "fields",
    [
        {"id": 7, "status": "open", "model": "X200"},
        {"id": 7, "usage": "daily"},
        {"id": 7, "status": "ready", "steps": [{"do": "mix"}]},
        {"stop_reason": "red light"},
    ],
)
def test_a_model_with_everyday_fields_is_not_taken_for_an_sdks(fields):
    assert json.loads(Tracker(answer_kind="json").add_round(own(**fields)).answer) == fields
