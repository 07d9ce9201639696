"""LangGraph: a node that posts a round, and a router that follows the advice. Needs the extra `langgraph`."""

import threading
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Unpack

import msgspec
from langchain_core.runnables import RunnableConfig, RunnableLambda

from saucepan.client.arguments import SessionArguments
from saucepan.client.asynchronous import AsyncClient
from saucepan.client.synchronous import Client
from saucepan.errors import invalid
from saucepan.verdict import Action, Verdict

# Debates under way whose rounds are kept for sending again. An older one is fetched back from the service.
OPEN_SESSIONS = 1000


def saucepan_node(
    client: Client | AsyncClient,
    responses: str | Callable[[Any], object] = "responses",
    *,
    shadow: bool = False,
    **settings: Unpack[SessionArguments],
) -> RunnableLambda[Any, dict[str, Any]]:
    """A node that posts the state's `responses` (a key, or a function of the state) as the next round.

    It writes the verdict, as a plain dict, to the state's `verdict`. The session is the state's `session_id`
    if there is one. The round's number and the session come from the state alone, so a node that runs again
    after an interrupt gets the first verdict back. Advice that is `done` ends the session, unless `shadow` says
    that the graph does not obey it.
    """
    sessions: dict[str, Any] = {}
    lock = threading.Lock()

    def post(state: Any, config: RunnableConfig) -> Any:
        id, number = _place(state, config, shadow)
        with lock:
            session = sessions[id] = sessions.pop(id, None) or client.session(id, **settings)
            if len(sessions) > OPEN_SESSIONS:
                del sessions[next(iter(sessions))]
        said = responses(state) if callable(responses) else _field(state, responses)
        if said is None:
            raise invalid(str(responses), "is not in the graph's state; put the agents' messages there")
        return session.add_round(said, round=number)

    def blocking(state: Any, config: RunnableConfig) -> dict[str, Any]:
        return _update(post(state, config))

    async def awaiting(state: Any, config: RunnableConfig) -> dict[str, Any]:
        return _update(await post(state, config))

    node: Any = awaiting if isinstance(client, AsyncClient) else blocking
    return RunnableLambda(node, name="saucepan")


def saucepan_router(state: Any) -> Action:
    """For `add_conditional_edges`: "continue", "stop" or "escalate"."""
    action: Action = _field(state, "verdict")["action"]
    return action


def _place(state: Any, config: RunnableConfig, shadow: bool) -> tuple[str, int]:
    id, last = _field(state, "session_id"), _field(state, "verdict")
    if shadow and not id:
        raise invalid("session_id", "is needed in the state of a shadow run, to tell one question from the next")
    if last and last["session"] == (id or last["session"]):
        if shadow or not last["done"]:
            return last["session"], last["round"] + 1
        if id:
            raise invalid("session_id", f"{id} has ended; give each question a new one, or pass shadow=True to go on")
    # The namespace holds the task's id, which is the same when this step runs again and at no other time.
    task = config.get("metadata", {}).get("langgraph_checkpoint_ns")
    return id or (uuid.uuid5(uuid.NAMESPACE_OID, task) if task else uuid.uuid4()).hex, 1


def _field(state: Any, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)


def _update(verdict: Verdict) -> dict[str, Any]:
    return {"verdict": msgspec.json.decode(msgspec.json.encode(verdict))}
