"""A user's program, written against commit 83cba56. Do not adapt it to later releases.

It takes the URL of a service with an empty store, and prints what it saw as JSON.
"""

import asyncio
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import httpx

from saucepan import (
    AsyncClient,
    AsyncSession,
    Client,
    Conflict,
    Forbidden,
    GateVerdict,
    Invalid,
    NotFound,
    Profile,
    RequestError,
    SaucepanError,
    Session,
    SessionView,
    Settings,
    TooLarge,
    Tracker,
    Unauthorized,
    Unavailable,
    Verdict,
)
from saucepan.client.autogen import SaucepanTermination
from saucepan.client.langgraph import saucepan_node, saucepan_router

URL = sys.argv[1]
PROFILE = json.loads(Path(__file__).with_name("profile.json").read_bytes())
SETTINGS = {
    "protocol": "debate",
    "filter": {"lambda": 0.9, "q": 0.2, "mu0": 0.1, "v0": 0.3},
    "team_size": 3,
    "min_rounds": 1,
    "max_rounds": 4,
    "answer_kind": "number",
    "min_support": 0.7,
    "min_confidence": 0.1,
    "min_probability": None,
    "uncalibrated": "skip",
    "top_k": 2,
    "assumed_entropy": 0.4,
    "audit_rate": 0.0,
    "retention": {"days": 1, "review_days": 2, "labelled_days": 3},
    "group": "sums",
    "metadata": {"ticket": 4021},
}


def completion(answer):
    text = f"The answer is {answer}."
    token = {"token": text, "logprob": -0.2}
    logprobs = {"content": [token | {"top_logprobs": [token, {"token": "No", "logprob": -1.9}]}]}
    return {"choices": [{"finish_reason": "stop", "message": {"content": text}, "logprobs": logprobs}]}


SPLIT, AGREED = [*map(completion, (15, 68, 68))], [*map(completion, (68, 68, 68))]
MIXED = {"a": "The answer is 68.", "b": {"answer": 68, "entropy": 0.2}, "c": TimeoutError("slow")}


def pick(value, names):
    return {name: getattr(value, name) for name in names.split()}


def summary(verdict):
    assert isinstance(verdict, Verdict)
    return {
        **pick(verdict, "session round answer action done reason votes final degraded"),
        **pick(verdict, "confidence support probability agreement entropy mu v gain"),
        "message": verdict.message,
        "at": verdict.at.isoformat(),
        "gate": gate_summary(verdict.gate),
        "decision": verdict.decision and pick(verdict.decision, "round action answer"),
        "agents": [pick(a, "agent answer entropy entropy_source tokens mean_logprob model") for a in verdict.agents],
        "warnings": [pick(each, "code agent message") for each in verdict.warnings],
    }


def gate_summary(gate):
    return {"passed": gate.passed, "failed": [pick(each, "check value minimum") for each in gate.failed]}


def failure(kind, call):
    try:
        call()
    except kind as error:
        assert isinstance(error, SaucepanError)
        return pick(error, "code detail pointer") | {"request_error": isinstance(error, RequestError)}
    raise AssertionError(f"{kind.__name__} was not raised")


def debates(client):
    session = client.session("sync", **SETTINGS)
    seen = {"rounds": [summary(session.add_round(each)) for each in (SPLIT, MIXED, AGREED)]}
    gate, view = session.gate(answer=15, min_support=0.99, min_confidence=None), session.set_outcome(68)
    assert isinstance(session, Session) and isinstance(gate, GateVerdict)
    assert isinstance(view, SessionView) and isinstance(view.settings, Settings)
    seen |= {"gate": gate_summary(gate), "gold": view.outcome.gold, "sync": summary(session.sync())}
    seen["settings"] = pick(session.get().settings, "profile profile_version max_rounds answer_kind group metadata")

    client.session("resumed").add_round(SPLIT)
    with Client(url=URL, api_key=None, timeout=60, reduce=False, on_unavailable="raise", verify=True) as other:
        resumed = other.session(id="resumed")
        seen["resumed"] = summary(resumed.add_round(responses=SPLIT, round=2, final=True))
        seen["judged"] = pick(resumed.set_outcome(answer=68, correct=False).outcome, "answer correct")

    page = client.sessions(limit=1, labelled=True, audited=False, since=datetime(2020, 1, 1, tzinfo=UTC))
    rest = client.sessions(cursor=page.next, labelled=True)
    seen["pages"] = [[each.session for each in listed.sessions] for listed in (page, rest)]
    (line,) = client.export(action="stop", profile="default")
    seen |= {"export": line, "score": [*map(summary, client.score(line))]}
    seen["posted"] = summary(client.post_round("posted", {"round": 1, "agents": [{"answer": "B"}, {"answer": "B"}]}))
    client.session("posted").delete()
    return seen | {"probes": [client.healthy(), client.ready(), client.flush(), "saucepan_" in client.metrics()]}


def profiles(client):
    stored = client.put_profile("certified", PROFILE)
    client.put_profile("strict", Profile(min_support=0.9))
    return {
        "stored": pick(stored, "name version min_probability"),
        "names": sorted(each.name for each in client.profiles()),
        "default": pick(client.profile("default"), "name version calibration"),
        "certificate": pick(client.profile("certified", version=1).calibration.certificate, "target_error accepted"),
        "verdict": summary(client.session("certified", profile="certified", profile_version=1).add_round(AGREED)),
    }


def in_process():
    tracker = Tracker("tracked", profile=PROFILE, max_rounds=3)
    tracker.add_round(SPLIT)
    tracker.add_round(AGREED, round=2, final=True)
    return {
        "id": tracker.id,
        "answer_kind": tracker.settings.answer_kind,
        "rounds": [*map(summary, tracker.rounds)],
        "gate": gate_summary(tracker.gate(answer=68, min_probability=0.99)),
        "settings": summary(Tracker(id="set", **SETTINGS).add_round(MIXED)),
    }


def errors(client):
    def refusing(status, code, **options):
        problem = {"status": status, "code": code, "detail": "Refused."}
        return Client(URL, transport=httpx.MockTransport(lambda _: httpx.Response(status, json=problem)), **options)

    unavailable = refusing(503, "store_unavailable", timeout=0.1)
    return {
        "conflict": failure(Conflict, lambda: client.session("sync").add_round(AGREED, round=1)),
        "not_found": failure(NotFound, client.session("posted").get),
        "invalid": failure(Invalid, lambda: client.post_round("bad", {"round": 0, "agents": [{"answer": 1}]})),
        "value_error": failure(ValueError, lambda: Tracker(max_rounds=0)),
        "unauthorized": failure(Unauthorized, refusing(401, "unauthorized").profiles),
        "forbidden": failure(Forbidden, refusing(403, "forbidden").profiles),
        "too_large": failure(TooLarge, refusing(413, "body_too_large").profiles),
        "unavailable": failure(Unavailable, unavailable.profiles)["request_error"],
        "degraded": summary(unavailable.session("degraded").add_round(AGREED)),
    }


async def awaited():
    async with AsyncClient(URL, timeout=60) as client:
        session = client.session("async", answer_kind="number")
        assert isinstance(session, AsyncSession)
        seen = {"rounds": [summary(await session.add_round(each)) for each in (SPLIT, AGREED)]}
        seen |= {"gate": gate_summary(await session.gate()), "gold": (await session.set_outcome(gold=68)).outcome.gold}
        seen["export"] = [line["id"] async for line in client.export(labelled=True)]
        seen["listed"] = [each.session for each in (await client.sessions(profile="certified")).sessions]
        termination = SaucepanTermination(client, session_id=lambda: "autogen", max_rounds=2)
        termination.wrap("a", object(), model="small", top_logprobs=None)
        await termination.reset()
        return seen | {"autogen": pick(termination, "terminated verdict session")}


def langgraph(client):
    node = saucepan_node(client, responses="said", shadow=False, max_rounds=2)
    state = node.invoke({"said": AGREED, "session_id": "graph"})
    return {"verdict": state["verdict"], "route": saucepan_router(state)}


with Client(URL, timeout=60) as saucepan:
    results = {"debates": debates(saucepan), "profiles": profiles(saucepan), "errors": errors(saucepan)}
    results |= {"tracker": in_process(), "async": asyncio.run(awaited()), "langgraph": langgraph(saucepan)}
print(json.dumps(results))
