"""A debate as an AutoGen AgentChat team. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL."""

import asyncio
import os

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from saucepan import AsyncClient
from saucepan.client.autogen import SaucepanTermination

QUESTION = "What is 63 - 10 + 15? Work it out briefly, and end with the result."
INFO = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False) | {"family": "unknown"}


async def main():
    name = os.environ["MODEL"]
    model = OpenAIChatCompletionClient(model=name, model_info=INFO, max_tokens=96)
    async with AsyncClient(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
        termination = SaucepanTermination(saucepan, max_rounds=3, answer_kind="number")
        agents = [
            AssistantAgent(agent, termination.wrap(agent, model, model=name, top_logprobs=10), system_message=None)
            for agent in ("a", "b", "c")
        ]
        await RoundRobinGroupChat(agents, termination_condition=termination).run(task=QUESTION)
    await model.close()
    print(termination.verdict.action, termination.verdict.answer, f"{termination.verdict.confidence:.2f}")


asyncio.run(main())
