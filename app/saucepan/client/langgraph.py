"""LangGraph: a node that posts a round, and a router that follows the advice. Needs the extra `langgraph`."""

import hashlib
import json
import threading
import uuid
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Unpack

import msgspec
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda

from saucepan.client.arguments import SessionArguments
from saucepan.client.asynchronous import AsyncClient
from saucepan.client.forks import PerProcess
from saucepan.client.langgraph_runs import GraphRun
from saucepan.client.session import AsyncSession
from saucepan.client.state import ClientState
from saucepan.client.synchronous import Client, run_blocking
from saucepan.errors import Conflict, invalid
from saucepan.inputs.python_objects import to_json
from saucepan.verdict import Action

# Debates under way whose rounds are kept for resending. An older one is fetched back from the service.
OPEN_SESSIONS = 1000


def saucepan_node(
    client: Client | AsyncClient,
    responses: str | Callable[[Any], object] = "responses",
    *,
    shadow: bool = False,
    **settings: Unpack[SessionArguments],
) -> RunnableLambda[Any, dict[str, Any]]:
    """Return a node that posts the state's `responses` (a key, or a function of the state) as the next round.

    It writes the verdict, as a plain dict, to the state's `verdict`. Where `responses` grows from round to round, only
    the new replies vote. The session is the state's `session_id` if there is one, and otherwise each input to the graph
    begins a new one. A node that runs again after an interrupt gets the first verdict back. Advice that is `done` ends
    the session, unless `shadow` says that the graph does not obey it.
    """
    return _runnable(client, _Node(client._state, responses, shadow, settings).post, "saucepan")


def saucepan_start(
    client: Client | AsyncClient, **settings: Unpack[SessionArguments]
) -> RunnableLambda[Any, dict[str, Any]]:
    """Return a node that begins a panel, so that the state's `verdict["ask"]` names the first members to call.

    Put it before the agents' node, and give it the settings of `saucepan_node`.
    """
    return _runnable(client, _Node(client._state, "responses", False, settings).start, "saucepan_start")


def _runnable(
    client: Client | AsyncClient, call: Callable[[Any, GraphRun], Coroutine[Any, Any, dict[str, Any]]], name: str
) -> RunnableLambda[Any, dict[str, Any]]:
    def blocking(state: Any, config: RunnableConfig) -> Any:
        return run_blocking(call(state, GraphRun(config)))

    async def awaiting(state: Any, config: RunnableConfig) -> Any:
        return await call(state, GraphRun(config))

    function: Any = awaiting if isinstance(client, AsyncClient) else blocking
    return RunnableLambda(function, name=name)


def saucepan_router(state: Any) -> Action:
    """Return "continue", "stop" or "escalate", for `add_conditional_edges`."""
    action: Action = _field(state, "verdict")["action"]
    return action


class _Bookmark(msgspec.Struct, frozen=True):
    """What the node needs of its last round. It is kept in the verdict, so that it is in every checkpoint."""

    # The state's `session_id`. After time travel, the verdict's session is a branch of that one.
    session_id: str | None = None
    input_id: str | None = None
    # The round was `responses[start:end]`, and `digest` recognises a later list that still begins with `[:end]`.
    start: int = 0
    end: int = 0
    digest: str = ""


class _Node:
    def __init__(
        self, client: ClientState, responses: str | Callable[[Any], object], shadow: bool, settings: SessionArguments
    ) -> None:
        self._client = client
        self._responses = responses
        self._shadow = shadow
        self._settings = settings
        self._sessions: dict[str, AsyncSession] = {}
        self._locks = PerProcess(threading.Lock)

    async def start(self, state: Any, run: GraphRun) -> dict[str, Any]:
        """Write a verdict of round 0, which has only the session's id and its first `ask`."""
        named, last = _field(state, "session_id") or None, _field(state, "verdict") or {}
        session = AsyncSession(self._client, named or _new_id(run), self._settings)
        if (ask := await session.ask) is None:
            raise invalid("protocol", "must be panel for saucepan_start; a debate needs only saucepan_node")
        if not ask:
            raise invalid("session_id", f"{named} has ended; give each question a new one")
        # Without an `input_id`, the next node takes this verdict as its own question's.
        mark = last.get("langgraph", {}) | {"session_id": named, "input_id": None}
        verdict = {"session": session.id, "round": session._latest, "action": "continue", "done": False}
        return {"verdict": verdict | {"ask": list(ask), "langgraph": mark}}

    async def post(self, state: Any, run: GraphRun) -> dict[str, Any]:
        named, last = _field(state, "session_id") or None, _field(state, "verdict") or {}
        mark = msgspec.convert(last.get("langgraph") or {"session_id": last.get("session")}, _Bookmark)
        id, number = self._position(named, last, mark, run)
        compute = self._client.endpoint.connections.compute
        said, new_mark = await compute(lambda: self._new_replies(state, mark, run))
        session = self._keep(self._sessions.get(id) or AsyncSession(self._client, id, self._settings))
        try:
            verdict = await session.add_round(said, round=number)
        except Conflict as error:
            # In the first round of a new input, a conflict means that the `session_id` was used before.
            if error.code != Conflict.code or (named and number == 1 and not run.is_resumed):
                raise
            # The graph went back in time. Stored rounds never change, so this line of history gets its own session.
            suffix = await compute(lambda: _digest([id, number, run.task, said]))
            session = self._keep(session._branch(f"{(named or id.partition('.')[0])[:100]}.{suffix}", number))
            verdict = await session.add_round(said, round=number)
        new_mark = msgspec.structs.replace(new_mark, session_id=named, input_id=run.input_id)
        return {"verdict": msgspec.json.decode(to_json(verdict)) | {"langgraph": msgspec.to_builtins(new_mark)}}

    def _position(self, named: str | None, last: Mapping[str, Any], mark: _Bookmark, run: GraphRun) -> tuple[str, int]:
        """Return the session's id and the number of the round to post."""
        if self._shadow and not named:
            raise invalid("session_id", "is needed in the state of a shadow run, to tell one question from the next")
        if named:
            same_debate = bool(last) and named in (mark.session_id, last["session"])
        else:
            same_debate = bool(last) and not _is_new_input(mark, run)
        if same_debate and (self._shadow or not last["done"]):
            return last["session"], last["round"] + 1
        if same_debate and named:
            advice = "give each question a new one, or pass shadow=True to go on"
            raise invalid("session_id", f"{named} has ended; {advice}")
        return named or _new_id(run), 1

    def _new_replies(self, state: Any, mark: _Bookmark, run: GraphRun) -> tuple[object, _Bookmark]:
        """Return the replies that no earlier round or question has had, and where they are in the state's list."""
        key = None if callable(self._responses) else self._responses
        said = self._responses(state) if callable(self._responses) else _field(state, self._responses)
        if said is None:
            raise invalid(key or "responses", "is not in the graph's state; put the agents' messages there")
        ask = (_field(state, "verdict") or {}).get("ask")
        if ask and isinstance(said, Mapping) and not said.keys().isdisjoint(ask) and not (key and run.is_replaced(key)):
            # A dict of replies by name may still hold those of earlier steps and questions.
            said = {name: said[name] for name in ask if name in said}
        if not isinstance(said, list | tuple) or (key and run.is_replaced(key)):
            return said, _Bookmark()
        # A stored bookmark may have been made with the messages' ids.
        digests = (_list_digest(said[: mark.end], with_ids=with_ids) for with_ids in (False, True))
        start = mark.end if mark.digest in digests else 0
        if key and (mark.input_id is None or _is_new_input(mark, run)):
            # An abandoned question may have left replies that never reached this node.
            before = run.value_before_input(key)
            if isinstance(before, list | tuple) and _list_digest(said[: len(before)]) == _list_digest(before):
                start = max(start, len(before))
        if start == len(said):
            if start and mark.start:
                raise invalid(key or "responses", "has no replies that are new since the last round")
            start = 0  # The list was emptied, and the agents said the same again.
        return said[start:], _Bookmark(start=start, end=len(said), digest=_list_digest(said))

    def _keep(self, session: AsyncSession) -> AsyncSession:
        with self._locks.get():
            self._sessions.pop(session.id, None)
            self._sessions[session.id] = session
            if len(self._sessions) > OPEN_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
        return session


def _new_id(run: GraphRun) -> str:
    """Return a session id that is the same if this step runs again."""
    return (uuid.uuid5(uuid.NAMESPACE_OID, run.task) if run.task else uuid.uuid4()).hex


def _is_new_input(mark: _Bookmark, run: GraphRun) -> bool:
    return None not in (mark.input_id, run.input_id) and mark.input_id != run.input_id


def _list_digest(replies: Sequence[object], *, with_ids: bool = False) -> str:
    """Identify a list by its length and its ends, since a reply with logprobs is large."""
    ends = [*replies[:1], *replies[-1:]]
    return _digest([len(replies), *(ends if with_ids else map(_without_id, ends))])


def _without_id(reply: object) -> object:
    """A DeltaChannel runs its reducer again on each read, and that can give a message a new id."""
    return reply.model_copy(update={"id": None}) if isinstance(reply, BaseMessage) else reply


def _digest(values: Sequence[object]) -> str:
    """Return a digest that a trip through a checkpoint keeps. That turns an exception into its `repr`."""
    plain = json.loads(to_json([*map(_without_exceptions, values)]), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def _without_exceptions(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: repr(each) if isinstance(each, BaseException) else each for name, each in value.items()}
    return repr(value) if isinstance(value, BaseException) else value


def _field(state: Any, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)
