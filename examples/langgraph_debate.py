"""A debate as a LangGraph graph. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL."""

import os
from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, StateGraph

from saucepan import Client
from saucepan.client.langgraph import saucepan_node, saucepan_router

QUESTION = "What is 63 - 10 + 15? Work it out briefly, and end with the result."

model = ChatOpenAI(model=os.environ["MODEL"], logprobs=True, top_logprobs=10, max_tokens=96)


class State(TypedDict):
    chats: list
    responses: list
    verdict: dict


def agents(state: State):
    chats, said = state["chats"], state["responses"]
    for chat, own in zip(chats, said, strict=False):
        others = "\n".join(other.text for other in said if other is not own)
        chat += [own, f"Other agents said:\n{others}\n\n{QUESTION}"]
    return {"chats": chats, "responses": model.batch(chats)}


with Client(os.environ.get("SAUCEPAN_URL", "http://127.0.0.1:8000")) as saucepan:
    graph = StateGraph(State)
    graph.add_node("agents", agents)
    graph.add_node("saucepan", saucepan_node(saucepan, max_rounds=3, answer_kind="number"))
    graph.add_edge(START, "agents")
    graph.add_edge("agents", "saucepan")
    graph.add_conditional_edges("saucepan", saucepan_router, {"continue": "agents", "stop": END, "escalate": END})
    verdict = graph.compile().invoke({"chats": [[QUESTION] for _ in range(3)], "responses": []})["verdict"]
    print(verdict["action"], verdict["answer"], f"{verdict['confidence']:.2f}")
