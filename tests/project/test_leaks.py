"""A secret and a private sentence go into every input that is not meant to be kept, and are looked for everywhere."""

import base64
import json
import logging
import re
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing
from pathlib import Path

import pytest
from redis import Redis

from saucepan import Client, SaucepanError
from saucepan.store import codec
from tests.harness.clients import Watched
from tests.harness.processes import environment, free_port, wait_for
from tests.harness.receiver import Receiver
from tests.harness.replies import chat
from tests.harness.service import Service, new_id
from tests.harness.shared import ROOT, program

SECRET = "sk-Zq8plantedK3yV41ue7xW2mB5"
PRIVATE = "Wilhelmina Quarrie has been in arrears since her diagnosis."
LOGIN = base64.b64encode(f"user:{SECRET}".encode()).decode()
MARKS = re.compile(f"plantedK3y|{LOGIN[:24]}|Quarrie", re.IGNORECASE)

REASONED = f"{PRIVATE} Her key is {SECRET}.\n\nThe answer is B."
ERRORS = [
    f"Incorrect API key provided: {SECRET}",
    f"404 for https://models.example/v1/generate?key={SECRET}",
    f"headers: Authorization: Bearer {SECRET}",
    f"cannot reach https://user:{SECRET}@proxy.example",
]
AGENTS = [
    {"text": REASONED},
    {"text": f"<think>{PRIVATE} {SECRET}</think>B"},
    {"text": f"{PRIVATE} " * 6 + SECRET},
    {"text": f"{PRIVATE} {SECRET}", "answer": "B"},
    {"response": chat(REASONED, REASONED.partition(" ")) | {"id": SECRET, "prompt": PRIVATE}},
    {"response": chat("B", reasoning_content=f"{PRIVATE} {SECRET}")},
    {"response": chat(None, refusal=f"{PRIVATE} {SECRET}")},
    {"response": chat(f"{PRIVATE} " * 6 + SECRET, finish_reason="length") | {"id": "cut"}},
    *({"error": error} for error in ERRORS),
    *({"response": {"error": {"message": error, "code": 401}}} for error in ERRORS),
]
# Each is refused, and a refusal could quote it.
BAD_AGENTS = [
    {"text": REASONED, "entropy": f"{PRIVATE} {SECRET}"},
    {"text": REASONED, "logprobs": [{"token": PRIVATE, "logprob": SECRET}]},
    {"text": REASONED, "found_by": f"{PRIVATE} {SECRET}"},
    {"response": {"choices": f"{PRIVATE} {SECRET}"}},
    {"response": {"unknown": f"{PRIVATE} {SECRET}"}},
]

TRACED_PROGRAM = """
import json, sys
from saucepan import Client

url, key, agents = sys.argv[1:]
with Client(url, api_key=key, timeout=30) as client:
    client.session().add_round([*json.loads(agents), RuntimeError(f"Incorrect API key provided: {key}")], final=True)
"""

TYPESCRIPT = ROOT / "clients/typescript"
NODE_PROGRAM = """
import { Client } from "./dist/index.js";

const [url, down, key, agents, bad] = process.argv.slice(1);
const show = (promise) => promise.catch((error) => error).then((result) => console.dir(result, { depth: null }));
const replies = [...JSON.parse(agents), new Error(`Incorrect API key provided: ${key}`)];
await show(new Client(url, { key }).session().addRound(replies, { final: true }));
for (const agent of JSON.parse(bad)) await show(new Client(url, { key }).session().addRound([agent]));
await show(new Client(url, { key: `${key}-wrong` }).session().get());
const offline = new Client(down, { timeoutMs: 50 });
await show(offline.session().addRound(replies.filter((reply) => reply.error ?? reply.response?.error ?? reply.stack)));
await show(offline.session().get());
"""


def post_over_http(service):
    """Return every reply's text."""
    http, whole, single = service.http, new_id(), new_id()
    replies = [service.post(whole, 1, AGENTS, final=True, headers={"Cookie": f"a={SECRET}", "X-Note": PRIVATE})]
    for number, agent in enumerate(AGENTS):
        body = agent | {"expected": len(AGENTS), "final": True}
        replies.append(http.put(f"/v1/sessions/{single}/rounds/1/agents/a{number}", json=body))
    replies.append(http.post("/v1/score", json={"rounds": [{"agents": AGENTS}]}))
    # This one is large enough for a child process to read it.
    replies.append(service.post(new_id(), 1, [*AGENTS, {"text": f"{PRIVATE}\n" * 10_000 + REASONED}], final=True))
    assert all(reply.is_success for reply in replies), [reply.text for reply in replies]
    refused = [service.post(new_id(), 1, [agent]) for agent in BAD_AGENTS]
    refused += [
        service.post(whole, 1, [{"text": REASONED}]),
        service.post_bytes(new_id(), f'{{"round": 1, "agents": [{{"text": "{PRIVATE}" {SECRET}'),
        http.get("/v1/sessions", params={"api_key": SECRET, "note": PRIVATE}),
        http.get("/v1/sessions", headers={"Authorization": f"Bearer {SECRET}-wrong"}),
    ]
    assert all(reply.is_client_error for reply in refused), [reply.text for reply in refused]
    return [reply.text for reply in replies + refused]


def post_with_python(service, down):
    """Return the bodies that a reducing client sent, and every verdict and error of any client."""
    shown = []

    def show(call, *arguments, **options):
        try:
            shown.append(repr(call(*arguments, **options)))
        except SaucepanError as error:
            shown.append("".join(traceback.format_exception(error)) + repr(vars(error)))

    link = Watched()
    for options in ({"transport": link}, {"reduce": False}):
        with Client(service.url, api_key=SECRET, timeout=30, **options) as client:
            client.session().add_round([*AGENTS, *map(RuntimeError, ERRORS)], final=True)
            for agent in BAD_AGENTS:
                show(client.session().add_round, [agent])
    with Client(service.url, api_key=f"{SECRET}-wrong") as client:
        show(client.session().add_round, AGENTS)
    with Client(down, timeout=0.05, spool=None) as client:
        show(client.session().add_round, AGENTS)
        show(client.session().get)
    return [request.content for request in link.requests], shown


def post_with_node(service, down):
    """Return everything that the TypeScript client printed."""
    arguments = [service.url, down, SECRET, json.dumps(AGENTS), json.dumps(BAD_AGENTS)]
    command = [program("node"), "--input-type=module", "--eval", NODE_PROGRAM, *arguments]
    run = subprocess.run(command, cwd=TYPESCRIPT, env=environment(), capture_output=True, text=True, timeout=120)
    assert run.returncode == 0 and "degraded: true" in run.stdout and "RequestError" in run.stdout, run.stderr
    return [run.stdout, run.stderr]


def spool_in_an_outage(service, folder):
    """Return the spool's files for a session that the service had begun, and for one that it had not seen."""
    with Client(service.url, api_key=SECRET, timeout=30, transport=(link := Watched()), spool=folder) as client:
        (begun := client.session(max_rounds=2)).add_round(["A", "B"])
        link.down, client._state.endpoint.timeout = True, 0.05
        assert begun.add_round(AGENTS).degraded
        of_begun = files_in(folder)
        client.session().add_round([*AGENTS[-len(ERRORS) * 2 :], *map(RuntimeError, ERRORS)], final=True)
        of_unseen = files_in(folder)
        # With no settings to read it by, a reply has to wait whole. It must be gone once it is delivered.
        client.session().add_round(AGENTS, final=True)
        link.down, client._state.endpoint.timeout = False, 30
    return of_begun + of_unseen + files_in(folder)


def files_in(folder):
    return [file.name.encode() + file.read_bytes() for file in folder.iterdir()]


def content_of_store(url):
    """Return the store's bytes, and its sessions unpacked, since they may be compressed."""
    if url.startswith("redis"):
        with Redis.from_url(url) as redis:
            redis.config_set("rdbcompression", "no")
            raw = [key + redis.dump(key) for key in redis.scan_iter()]
            records = redis.mget(redis.keys("*}:s:*"))
    else:
        path = Path(url.removeprefix("sqlite:///"))
        raw = [file.read_bytes() for file in path.parent.glob(f"{path.name}*")]
        with closing(sqlite3.connect(path)) as database:
            records = [record for (record,) in database.execute("SELECT record FROM sessions")]
    return raw + [repr(codec.unpack_session(record).session) for record in records]


def console_pages(service, ids):
    service.http.headers["Origin"] = service.url
    refused = service.http.post("/signin", data={"key": f"{SECRET}-wrong"})
    assert service.http.post("/signin", data={"key": SECRET}).is_redirect
    pages = [service.http.get(path).raise_for_status() for path in ("/", "/review", *(f"/sessions/{id}" for id in ids))]
    return [refused.text, *(page.text for page in pages), repr(service.http.cookies)]


@pytest.mark.slow
def test_nothing_planted_is_found_anywhere(store_url, tmp_path, default_spool, caplog):
    caplog.set_level(logging.DEBUG, "saucepan")
    has_node = (TYPESCRIPT / "dist/index.js").exists()
    down = f"http://user:{SECRET}@127.0.0.1:{free_port()}"
    with Receiver() as hooks, Receiver(lambda path: (200, {})) as collector:
        otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": 50}
        failing = hooks.entry("/failing", url=f"{down}/{SECRET}?key={SECRET}")
        variables = {
            "SAUCEPAN_API_KEYS": f"default:admin:{SECRET}",
            "SAUCEPAN_METRICS_KEY": f"{SECRET}-metrics",
            "SAUCEPAN_WEBHOOKS": json.dumps([hooks.entry("/json"), hooks.entry("/slack", format="slack"), failing]),
            "SAUCEPAN_MATCHER_KEY": SECRET,
            "SAUCEPAN_MATCHER_URL": f"{down}/v1?key={SECRET}",
            "SAUCEPAN_MATCHER_MODEL": "m",
        }
        with Service(tmp_path, store_url, "--log-level", "debug", **variables, **otel) as service:
            http = service.http
            http.headers["Authorization"] = f"Bearer {SECRET}"
            places = {"the service's replies": post_over_http(service)}
            service.debate(["in the old mill", "at the mill house"], answer_kind="meaning", matcher="model")
            places["the Python client's requests"], places["its errors"] = post_with_python(service, down)
            places["the spool"] = spool_in_an_outage(service, tmp_path / "spool")
            traced = [sys.executable, "-c", TRACED_PROGRAM, service.url, SECRET, json.dumps(AGENTS)]
            subprocess.run(traced, env=environment(**otel), check=True, timeout=120)
            if has_node:
                places["the TypeScript client's errors"] = post_with_node(service, down)
                places["its spool"] = files_in(default_spool)

            listed, feed = (http.get(path).raise_for_status() for path in ("/v1/sessions", "/v1/events"))
            for path in ("/json", "/slack"):
                wait_for(lambda path=path: len(hooks.calls_to(path)) >= len(feed.json()["events"]), "the webhooks")
            wait_for(lambda: "is failing" in service.log.read_text(), "the failing webhook's log line")
            metrics = http.get("/metrics", headers={"Authorization": f"Bearer {SECRET}-metrics"})
            places |= {
                "the list": [listed.text],
                "the feed": [feed.text],
                "the export": [http.get("/v1/export").raise_for_status().text],
                "the metrics": [metrics.raise_for_status().text],
                "the console": console_pages(service, [each["session"] for each in listed.json()["sessions"]]),
                "the store": content_of_store(store_url),
            }
    places |= {
        "the webhooks": [call.body for call in hooks.calls],
        "the traces": [call.body for call in collector.calls],
        "the service's log": service.log.read_text().splitlines(),
        "the Python client's log": caplog.text.splitlines(),
    }

    texts = {place: "\n".join(map(str, parts)) for place, parts in places.items()}
    assert [place for place, text in texts.items() if not text] == []
    assert all("Incorrect API key" in texts[place] for place in ("the store", "the export", "the webhooks"))
    leaks = [
        f"{place}: {text[max(found.start() - 150, 0) : found.end()]}"
        for place, text in texts.items()
        for found in MARKS.finditer(text)
    ]
    assert not leaks, "\n".join(leaks)
    if not has_node:
        pytest.skip("all but the TypeScript client was checked; `make test-typescript` builds that")
