"""A user's program, written against commit 4e39018. Do not adapt it to later releases.

It uses what that release's manual added to the first one's. It takes the URL of a service with an empty store, and
prints what it saw as JSON.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx

from saucepan import (
    AsyncClient,
    Client,
    Conflict,
    FeedEvent,
    ModelJudge,
    PreconditionFailed,
    PromiseView,
    Tracker,
    Waiting,
    WaitTimeout,
)

URL = sys.argv[1]
PROFILE = json.loads(Path(__file__).with_name("profile.json").read_bytes())
DECLARED = {
    "options": (
        {"question": "Refund order 17?", "answer_options": ["refund", "deny"], "max_rounds": 3},
        ["It arrived broken.\nVerdict: refund", "I would refund it.", "**Refund**"],
    ),
    "lettered": ({"answer_options": {"A": "Paris", "B": "Lyon"}}, ["The answer is Paris.", "ANSWER: A", "A"]),
    "pattern": ({"answer_pattern": r"Score: (\d)"}, ["Fine. Score: 4", "Score: 4", "Weak. Score: 2"]),
    "tolerance": ({"answer_kind": "number", "tolerance": 0.01}, ["Answer: 100", "Answer: 100.5", "Answer: 100"]),
    "non-answers": ({"non_answers": ["pass"]}, ["Answer: pass", "Answer: 7", "Answer: 7"]),
    "json": (
        {"answer_kind": "json", "answer_fields": ["queue"]},
        ['{"queue": "billing", "why": "a"}', '{"why": "b", "queue": "billing"}', '{"queue": "billing"}'],
    ),
    "meaning": (
        {"answer_kind": "meaning", "question": "Where was the treaty signed?"},
        ["It was signed in Paris.", "The city of Paris", "Near Paris"],
    ),
}
AGREED = [{"answer": 68, "entropy": 0.1, "entropy_source": "top_k", "answer_logprob": -0.01, "signals": {"s": 1}}] * 3


def pick(value, names):
    return {name: getattr(value, name) for name in names.split()}


def summary(verdict):
    return {
        **pick(verdict, "round answer answer_text action done reason votes fields degraded"),
        **pick(verdict, "confidence support probability conviction evidence"),
        "agents": [pick(agent, "agent answer answer_logprob signals") for agent in verdict.agents],
    }


def failure(kind, call):
    try:
        call()
    except kind as error:
        return error.code
    raise AssertionError(f"{kind.__name__} was not raised")


def declared(client):
    return {
        name: [summary(each.add_round(replies)) for each in (client.session(name, **settings), Tracker(**settings))]
        for name, (settings, replies) in DECLARED.items()
    }


def single_agents(client):
    session = client.session("single", team_size=2, answer_kind="number", round_seconds=600)
    waiting = session.add_agent("a", "The answer is 68.", round=1)
    assert isinstance(waiting, Waiting)
    return {
        "waiting": pick(waiting, "session round waiting expected posted"),
        "timeout": failure(WaitTimeout, lambda: client.session("single").wait(1, timeout=0.1)),
        "closed": summary(session.add_agent("b", {"answer": 68}, round=1, expected=2)),
        "waited": summary(client.session("single").wait(1, timeout=60)),
        "late": failure(Conflict, lambda: session.add_agent("c", {"answer": 68}, round=1)),
    }


def outcomes(client):
    session = client.session("single")
    seen, stale = pick(session.get(), "label_counts label_reason open_round"), session.etag
    view = session.set_outcome([68, 69], source="rule", by="checker", note="From the ledger.", if_match=session.etag)
    seen["outcome"] = pick(view.outcome, "gold also_right source by note")
    seen["stale"] = failure(PreconditionFailed, lambda: session.set_outcome(1, if_match=stale))
    view = session.withdraw_outcome(if_match=session.etag)
    listed = client.sessions(id_prefix="sin", profile="default", profile_version=0, label_counts=False).sessions
    return seen | {"withdrawn": [view.outcome, len(view.outcomes)], "listed": [each.session for each in listed]}


def events(client):
    feed = client.events()
    seen = [[event.type, event.profile] for event in feed if isinstance(event, FeedEvent) and event.session == "single"]
    return {"seen": seen, "after": list(client.events(feed.cursor))}


def promises(client):
    client.put_profile("refunds", {"target_error": 0.1, "audit_rate": 1, "max_rounds": 1})
    client.put_profile("certified", PROFILE)
    promise = client.promise("refunds")
    assert isinstance(promise, PromiseView)
    session = client.session("promised", profile="refunds")
    return {
        "promise": pick(promise, "state target_error labels wrong checked error labels_needed next_checkpoint"),
        "default": client.promise("default").state,
        "collecting": pick(session.add_round(AGREED), "action answer"),
        "counts": session.get().label_counts,
        "certified": summary(client.session(profile="certified").add_round(AGREED)),
    }


def outage():
    given_up = []
    down = httpx.MockTransport(lambda _: httpx.Response(502))
    options = {"headers": {"X-Gateway": "1"}, "on_undelivered": given_up.append, "transport": down}
    with Client(URL, timeout=0.1, **options) as client:
        verdict = client.session("undelivered").add_round(AGREED)
        waiting = [line["id"] for line in client.undelivered()]
    return {"verdict": pick(verdict, "action degraded"), "waiting": waiting, "given_up": [x["id"] for x in given_up]}


async def awaited():
    async with AsyncClient(URL, timeout=60) as client:
        session = client.session("async", team_size=2)
        for name in "ab":
            await session.add_agent(name, "ANSWER: B", round=1)
        return {
            "waited": summary(await session.wait(1)),
            "promise": (await client.promise("refunds")).state,
            "events": [event.type async for event in client.events() if event.session == "async"],
        }


Tracker(answer_kind="meaning", matcher="model", judge=ModelJudge("http://127.0.0.1:8080/v1", "local"))
with Client(URL, timeout=60) as saucepan:
    results = {step.__name__: step(saucepan) for step in (declared, single_agents, outcomes, events, promises)}
print(json.dumps(results | {"async": asyncio.run(awaited()), "outage": outage()}))
