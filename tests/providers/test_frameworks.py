"""Frameworks' results, from the real packages and a model server on loopback."""

import json
import math

import agents
import openai
import pydantic
import pydantic_ai
import pytest
from langchain_openai import ChatOpenAI
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from saucepan import Client, Tracker
from tests.harness.replies import chat, function_call, logprob_of

pytestmark = pytest.mark.anyio

TOKENS = ["The answer is", " 4", "2", "."]
JSON_TOKENS = ['{"verdict": "', "refund", '"}']
WRITTEN = "".join(JSON_TOKENS)


class Decision(pydantic.BaseModel):
    verdict: str


def reply_with(models, response):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    models.intercept = lambda request: (200, response | {"usage": usage}, {})


def pydantic_agent(models, **options):
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=models.url, api_key="none"))
    return pydantic_ai.Agent(model, **options)


async def run_openai_agent(models, **options):
    model = agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI(base_url=models.url, api_key="none"))
    agent = agents.Agent(name="juror", model=model, **options)
    return await agents.Runner.run(agent, "?", run_config=agents.RunConfig(tracing_disabled=True))


async def test_a_runs_text_votes_with_its_logprobs(models, plain):
    reply_with(models, response := chat("".join(TOKENS), TOKENS))
    results = {"a": await pydantic_agent(models).run("?"), "b": await run_openai_agent(models)}
    (expected,) = Tracker().add_round(response).agents
    verdicts = [Tracker().add_round(results)]
    for reduce in (True, False):
        with Client(plain.url, reduce=reduce) as client:
            verdicts.append(client.session().add_round(results))
    for agent in (agent for verdict in verdicts for agent in verdict.agents):
        assert (agent.answer, agent.model, agent.answer_logprob) == ("42", "m", logprob_of(1, 2))
        assert math.isclose(agent.entropy, expected.entropy)


@pytest.mark.parametrize(("kind", "answer"), [("json", '{"verdict":"refund"}'), ("auto", "refund")])
async def test_a_structured_output_is_one_vote_however_the_framework_got_it(models, kind, answer):
    models.intercept = lambda request: (200, chat(WRITTEN, JSON_TOKENS), {})
    langchain = ChatOpenAI(model="m", base_url=models.url, api_key="none")
    results = [
        await pydantic_agent(models, output_type=pydantic_ai.NativeOutput(Decision)).run("?"),
        await run_openai_agent(models, output_type=Decision),
        langchain.with_structured_output(Decision, include_raw=True).invoke("?"),
    ]
    reply_with(models, chat(None, None, "tool_calls", tool_calls=[function_call("final_result", WRITTEN)]))
    results.append({"agent": "by tool", "response": await pydantic_agent(models, output_type=Decision).run("?")})
    verdict = Tracker(answer_kind=kind).add_round(results)
    assert verdict.votes == {answer: 4}
    assert [agent.answer_logprob for agent in verdict.agents] == [logprob_of(1)] * 3 + [None]


async def test_a_scalar_output_is_the_answer(models):
    reply_with(models, chat(None, None, "tool_calls", tool_calls=[function_call("final_result", '{"response": 42}')]))
    assert Tracker().add_round(await pydantic_agent(models, output_type=int).run("?")).answer == "42"


@pytest.mark.parametrize("finish_reason", ["length", "content_filter"])
async def test_a_pydantic_ai_run_that_ended_badly_abstains(models, finish_reason):
    reply_with(models, chat("63 - 10 = 53", None, finish_reason))
    assert Tracker(answer_kind="number").add_round(await pydantic_agent(models).run("?")).answer is None


async def test_a_streamed_run_votes_once_it_is_complete():
    async def stream(messages, info):
        for token in TOKENS:
            yield token

    async with pydantic_ai.Agent(FunctionModel(stream_function=stream)).run_stream("?") as result:
        assert Tracker().add_round([result]).agents[0].error == "the run is still streaming"
        await result.get_output()
    assert Tracker().add_round([result]).answer == "42"


async def test_a_run_that_waits_for_approval_votes_for_its_tool_call(models):
    def refund(amount: int) -> str:
        return "done"

    reply_with(models, chat(None, None, "tool_calls", tool_calls=[function_call("refund", '{"amount": 20}')]))
    tools, outputs = [pydantic_ai.Tool(refund, requires_approval=True)], [str, pydantic_ai.DeferredToolRequests]
    results = [
        await pydantic_agent(models, tools=tools, output_type=outputs).run("?"),
        await run_openai_agent(models, tools=[agents.function_tool(refund, needs_approval=True)]),
    ]
    verdict = Tracker(answer_kind="json").add_round(results)
    assert (json.loads(verdict.answer), verdict.agreement) == ([{"name": "refund", "arguments": {"amount": 20}}], 1)


async def test_a_run_costs_all_of_its_requests(models):
    def look_up() -> str:
        return "42"

    def intercept(request):
        called = request["messages"][-1]["role"] == "tool"
        reply = chat("42") if called else chat(None, None, "tool_calls", tool_calls=[function_call("look_up", "{}")])
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        return 200, reply | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 50}}}, {}

    models.intercept = intercept
    results = [
        await pydantic_agent(models, tools=[look_up]).run("?"),
        await run_openai_agent(models, tools=[agents.function_tool(look_up)]),
    ]
    verdict = Tracker(prices={"m": {"input": 2, "cached_input": 1, "output": 10}}).add_round(results)
    spent = [(agent.input_tokens, agent.output_tokens, agent.cost) for agent in verdict.agents]
    assert spent == [(200, 20, pytest.approx(500e-6))] * 2


async def test_an_openai_agents_run_that_was_cut_off_is_not_read_as_complete(models):
    def codes(result):
        return {warning.code for warning in Tracker(answer_kind="number").add_round(result).warnings}

    reply_with(models, chat("63 - 10 = 53", None, "length"))
    assert "truncated" in codes(await run_openai_agent(models, model_settings=agents.ModelSettings(max_tokens=1)))
    reply_with(models, chat("63 - 10 = 53"))
    assert "truncated" not in codes(await run_openai_agent(models, model_settings=agents.ModelSettings(max_tokens=2)))

    content = [{"type": "output_text", "text": "63 - 10 = 53", "annotations": []}]
    message = {"id": "m", "type": "message", "role": "assistant", "status": "incomplete", "content": content}
    models.paths.add("/v1/responses")
    models.intercept = lambda request: (200, {"id": "r", "output": [message]}, {})
    model = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI(base_url=models.url, api_key="none"))
    config = agents.RunConfig(tracing_disabled=True)
    assert "truncated" in codes(await agents.Runner.run(agents.Agent(name="a", model=model), "?", run_config=config))
