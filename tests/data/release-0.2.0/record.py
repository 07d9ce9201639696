"""Write this folder's fixtures with the `saucepan` that is installed.

It was run once, with commit 4e39018 installed and that commit's tree as the working directory. Running it with
later code would defeat the tests. For a later release, copy it to a new folder.
"""

import contextlib
import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, "")

from tests.harness.model_server import ROUNDS, completion
from tests.harness.processes import environment, saucepan, wait_for
from tests.harness.promises import Traffic
from tests.harness.redis_servers import Redis
from tests.harness.service import Service, votes

HERE = Path(__file__).parent
LOG = Path("examples/debates.jsonl.gz")
CENTURY = {"days": 36_500, "review_days": 36_500, "labelled_days": 36_500}
PROMISES = ("collecting", "holding", "broken")
METADATA = {"ticket": 2**70, "note": "naïve 東京 <b>", "tags": ["a", None, {"message": 1.5}]}

# For each answer kind: three replies that are split, and three that agree.
KINDS = {
    "auto": (["The answer is 42.", "Paris", "The answer is (B)."], ["The answer is 42.", "42", "Answer: 42"]),
    "choice": (["The answer is (B).", "ANSWER: C", r"\boxed{B}"], ["B", "The answer is (B).", "ANSWER: B"]),
    "number": (["The answer is 1,250.50", "1250.5", "The answer is 7."], ["1250.5", "1250.50", "Answer: 1,250.5"]),
    "math": (
        [r"\boxed{(x+1)^2}", r"\boxed{x^2+2x+1}", r"\boxed{x^2}"],
        [r"\boxed{x^2+2x+1}", r"\boxed{1+2x+x^2}", r"\boxed{(x+1)^2}"],
    ),
    "text": (["The answer is Zürich.", "zürich", "The answer is Bern."], ["Zürich", "zürich", "Answer: Zürich"]),
    "json": (
        ['{"city": "Bern", "n": 1}', '{"n": 1, "city": "Bern"}', '{"city": "Basel", "n": 1}'],
        ['{"city": "Bern", "n": 1}', '{"n": 1.0, "city": "Bern"}', 'So: {"city": "Bern", "n": 1}'],
    ),
    "meaning": (
        ["It was signed in Paris.", "The city of Paris", "It was signed in Lyon."],
        ["Paris", "It was signed in Paris.", "The answer is Paris."],
    ),
}
GOLD = {
    "auto": 42,
    "choice": "B",
    "number": 1250.5,
    "math": "(x+1)^2",
    "text": "Zürich",
    "json": {"city": "Bern", "n": 1},
    "meaning": "Paris",
}
QUESTION = "Where was the treaty signed?"

# Replies that this release misread, mostly as agreeing. Later releases read them more strictly.
MISREAD = {
    "guesses": ("auto", [f"Give {dose} mg every 6 hours" for dose in (20, 40, 10)]),
    "pressure": ("auto", ["120/80", "90/60", "120/80"]),
    "unit": ("auto", ["5 mg", "5 mg", "The answer is 5 mg."]),
    "percent": ("auto", ["The answer is 28%.", "The answer is 28.", "28%"]),
    "symbols": ("text", ["CO", "Co", "CO"]),
    "factorial": ("number", ["The answer is 5!", "5!", "5"]),
    "loss": ("number", ["Answer: ($500)", "Answer: $500", "Answer: ($500)"]),
    "labels": ("auto", ["The site is down.\nPriority: P1", "Priority: P1", "Priority: P2"]),
    "long": ("auto", ["The parcel was left with a neighbour, who has since moved away. " * 8] * 3),
    "arguments": ("json", ['{"path": "/tmp/A"}', '{"path": "/tmp/a"}', '{"path": "/tmp/A"}']),
}


def texts(replies):
    return [{"text": text, "entropy": 0.1 * place} for place, text in enumerate(replies, 1)]


def response(text, finish_reason="stop"):
    """A chat completion with the text as its only token."""
    token = {"token": text, "logprob": -0.2}
    logprobs = {"content": [token | {"top_logprobs": [token, {"token": "No", "logprob": -1.9}]}]}
    choice = completion(text)["choices"][0] | {"finish_reason": finish_reason, "logprobs": logprobs}
    return {"response": {"object": "chat.completion", "model": "small", "choices": [choice]}}


def session(*rounds, outcome=None, next=None, final=False, misread=False, **settings):
    """A session's requests. `next` is the round that carries it on after the stores have been saved."""
    bodies = [{"round": number, "agents": agents} for number, agents in enumerate(rounds, 1)]
    bodies[0]["settings"] = {"retention": CENTURY, **settings}
    bodies[-1]["final"] = final
    following = next and {"round": len(rounds) + 1, "agents": next}
    return {"rounds": bodies, "outcome": outcome, "next": following, "misread": misread}


def plan():
    sessions = {}
    for kind, replies in KINDS.items():
        split, agreed = map(texts, replies)
        gold = {"gold": GOLD[kind], "source": "rule", "by": "checker", "note": "naïve <b>"}
        common = {"answer_kind": kind, "question": QUESTION if kind == "meaning" else None}
        sessions[f"{kind}-open"] = session(split, next=agreed, metadata=METADATA, **common)
        sessions[f"{kind}-finished"] = session(split, agreed, agreed, **common)
        sessions[f"{kind}-labelled"] = session(split, agreed, final=True, outcome=gold, group=kind, **common)
    for name, (kind, replies) in MISREAD.items():
        common = {"misread": True, "answer_kind": kind, "min_rounds": 2}
        following = texts([KINDS[kind][1][0]] * 3)
        sessions[f"misread-{name}"] = session(texts(replies), next=following, **common)
        sessions[f"misread-{name}-raw"] = session([*map(response, replies)], next=following, **common)
    endings = [response("The answer is 7.", "content_filter"), response("7", "length"), response("7", "error")]
    sessions["misread-endings"] = session(endings, next=votes(7, 7, 7), misread=True, min_rounds=2)

    recorded = [[{"response": each} for each in round] for round in ROUNDS]
    sessions["responses-open"] = session(recorded[0], next=recorded[1], answer_kind="number", top_k=5)
    absent = [{"agent": "a", "error": "timeout"}, {"agent": "b", "answer": None}, {"agent": "c", "answer": True}]
    judged = {"answer": True, "correct": False}
    sessions["escalated"] = session(absent, final=True, outcome=judged, metadata=METADATA)
    verdicts = texts(["Verdict: refund", "Verdict: deny", "**Refund**"])
    sessions["options"] = session(verdicts, next=texts(["refund"] * 3), answer_options=["refund", "deny"])
    sessions["tolerance"] = session(votes(100, 100.5, 7), next=votes(100.2, 100, 100), tolerance=0.01)
    sure = [agent | {"answer_logprob": -0.01, "signals": {"stated": 0.9}, "model": "m"} for agent in votes(*"AAB")]
    sessions["signals"] = session(sure, next=votes(*"AAA"), outcome={"gold": ["A", "C"], "source": "model"})
    sessions["audited"] = session(votes(*"AAA"), next=votes(*"AAB"), audit_rate=1)
    sessions["dylan"] = session(votes(*"AABC"), next=votes(*"AA"), protocol="dylan", filter={"q": 0.2})
    long = ["a long answer " * 100 + end for end in ("one", "two", "one")]
    sessions["long"] = session(votes(*long), next=votes(*[long[0]] * 3), answer_kind="text")
    sessions["first-version"] = session(votes(*"AAB"), next=votes(*"AAA"), profile="strict", profile_version=1)
    sessions["uncalibrated"] = session(votes(1, 1), next=votes(1, 1), profile="certified")

    for place, line in enumerate(gzip.decompress(LOG.read_bytes()).splitlines()[:24]):
        debate = json.loads(line)
        rounds = [[{k: v for k, v in a.items() if k != "text"} for a in each["agents"]] for each in debate["rounds"]]
        if place < 4:
            sessions[f"certified-open-{place}"] = session(rounds[0], next=rounds[1], profile="certified")
        else:
            sessions[f"certified-{place}"] = session(*rounds, outcome={"gold": debate["gold"]}, profile="certified")
    return sessions


def reply(response):
    assert response.is_success, response.text
    return response.json()


def fill_promises(service):
    """Leave a profile's promise in each state, and return the promises."""
    collecting, holding, broken = (Traffic(service, name, retention=CENTURY) for name in PROMISES)
    collecting.labelled(40)
    for _ in range(5):
        collecting.post()
    collecting.wait(labels=40)
    for traffic in (holding, broken):
        traffic.labelled(250)
        traffic.wait(state="holding", seconds=300)
        wait_for(lambda traffic=traffic: traffic.post()["probability"], "the certified gate")
    for _ in range(10):
        holding.label(holding.post())
    for _ in range(12):
        broken.label(broken.post(), "B")
    for traffic in (holding, broken):
        for view in reply(service.http.get(f"/v1/sessions?profile={traffic.profile}&labelled=false"))["sessions"]:
            traffic.label(view)
    broken.wait(state="broken")
    time.sleep(10)
    return {name: reply(service.http.get(f"/v1/profiles/{name}/promise")) for name in (*PROMISES, "certified")}


def fill(service, sessions):
    """Store the profiles and sessions, and return what the service replied."""
    http, profile = service.http, json.loads((HERE / "profile.json").read_bytes())
    for name, content in [("certified", profile), ("strict", {"min_support": 0.8}), ("strict", {"min_support": 0.9})]:
        reply(http.put(f"/v1/profiles/{name}", json=content))
    verdicts = {}
    for id, each in sessions.items():
        verdicts[id] = [reply(http.post(f"/v1/sessions/{id}/rounds", json=body)) for body in each["rounds"]]
        if each["outcome"]:
            reply(http.put(f"/v1/sessions/{id}/outcome", json=each["outcome"]))
    export = http.get("/v1/export").content
    promises = fill_promises(service)
    paths = [f"/v1/sessions/{id}{tail}" for id in sessions for tail in ("", "/gate", "/settings")]
    paths += [f"/v1/sessions/{name}-{number}" for name in PROMISES for number in (1, 45)]
    paths += [f"/v1/sessions/{name}-260" for name in PROMISES[1:]]
    paths += [f"/v1/profiles/{name}?version=1" for name in PROMISES] + ["/v1/profiles/holding?version=2"]
    paths += ["/v1/profiles", "/v1/profiles/certified", "/v1/profiles/strict?version=1"]
    filters = ["", "action=stop", "action=escalate", "labelled=true", "audited=true", "profile=certified"]
    filters += ["profile=collecting&labelled=false", "profile=holding&profile_version=2", "id_prefix=math"]
    return export, {
        "promises": promises,
        "events": reply(http.get("/v1/events?limit=60"))["events"],
        "verdicts": verdicts,
        "reads": {path: reply(http.get(path)) for path in paths},
        "lists": {
            query: [each["session"] for each in reply(http.get(f"/v1/sessions?limit=500&{query}"))["sessions"]]
            for query in filters
        },
    }


def run(*arguments):
    result = saucepan(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_gzip(name, content):
    (HERE / name).write_bytes(gzip.compress(content, mtime=0))


def main(folder):
    sessions = plan()
    record = {"sessions": sessions}
    run("calibrate", LOG, "--target-error", 0.4, "--out", HERE / "profile.json")

    with Redis(folder) as redis, Service(folder, redis.url) as service:
        _, record["redis"] = fill(service, sessions)
        redis.client.save()
        shutil.copy(folder / f"redis-{redis.port}/dump.rdb", HERE / "redis.rdb")

    store = f"sqlite:///{folder}/sqlite.db"
    with Service(folder, store) as service:
        export, record["sqlite"] = fill(service, sessions)
    with contextlib.closing(sqlite3.connect(folder / "sqlite.db")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    write_gzip("sqlite.db.gz", (folder / "sqlite.db").read_bytes())
    write_gzip("export.jsonl.gz", export)
    record["evaluation"] = json.loads(run("evaluate", HERE / "export.jsonl.gz", "--json"))

    with Service(folder, store) as service:
        lines = map(json.loads, export.splitlines())
        record["scores"] = {line["id"]: reply(service.http.post("/v1/score", json=line)) for line in lines}
        record["next"] = {
            id: reply(service.http.post(f"/v1/sessions/{id}/rounds", json=each["next"]))
            for id, each in sessions.items()
            if each["next"]
        }
    with Service(folder) as service:
        command = [sys.executable, HERE / "program.py", service.url]
        record["program"] = json.loads(subprocess.check_output(command, env=environment()))
    write_gzip("replies.json.gz", json.dumps(record).encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
