import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client, type Profile, type Session, UnavailableError } from "saucepan-client";
import { startProxy, startService } from "./service.js";

const service = await startService();
after(service.stop);
const client = new Client(service.url);

const MEMBERS = [..."abcde"];
const PANEL = { protocol: "panel", agents: MEMBERS } satisfies Profile;

function replies(names: string[], answers: string) {
  return Object.fromEntries(names.map((name) => [name, answers[MEMBERS.indexOf(name)]]));
}

/** Returns the names of each step, and the last action. */
async function follow(session: Session, answers: string): Promise<string> {
  const steps = [];
  let action = "none";
  for (let names = await session.ask(); names?.length; names = await session.ask()) {
    steps.push(names.join(""));
    ({ action } = await session.addRound(replies(names, answers)));
  }
  return [...steps, action].join(" ");
}

test("a panel is asked in steps, and an audit asks everyone", async () => {
  await client.putProfile("five", PANEL);
  assert.deepEqual((await client.getPlan("five")).steps, [[..."abcd"], ["e"]]);
  assert.equal(await follow(client.session(undefined, { profile: "five" }), "AAAAB"), "abcd stop");
  assert.equal(await follow(client.session(undefined, { profile: "five" }), "AABAB"), "abcd e escalate");
  assert.equal(await follow(client.session(undefined, { profile: "five", audit_rate: 1 }), "AAAAB"), "abcde stop");
  assert.equal(await client.session().ask(), null);
});

test("a panel that began elsewhere is resumed", async () => {
  const first = client.session(undefined, PANEL);
  await first.addRound(replies([..."abcd"], "AABAA"));
  assert.equal(await follow(client.session(first.id), "AABAA"), "e stop");
});

test("a round is judged by the profile that chose its members", async () => {
  await client.putProfile("changing", PANEL);
  const session = client.session(undefined, { profile: "changing" });
  await session.ask();
  const changes = { max_rounds: 1, min_support: 1 };
  await assert.rejects(client.updateProfile("changing", changes, { ifVersion: 7 }), { status: 412 });
  assert.deepEqual((await client.updateProfile("changing", changes, { ifVersion: 1 })).agents, MEMBERS);
  assert.equal(await follow(session, "AAAAA"), "abcd stop");
});

test("a panel keeps its segment and adds up its cost, and a stranger changes nothing", async () => {
  const session = client.session(undefined, { ...PANEL, segment: "billing", prices: { m: { input: 2, output: 10 } } });
  const reply = { answer: "A", model: "m", input_tokens: 100_000, output_tokens: 5_000 };
  const verdict = await session.addRound({ a: reply, b: reply, c: reply, d: { ...reply, answer: "B" } });
  assert.deepEqual([verdict.cost, verdict.ask], [1, ["e"]]);
  await assert.rejects(session.addRound({ z: reply }), { status: 422 });
  assert.deepEqual(await session.ask(), ["e"]);
  assert.equal((await session.addRound({ e: "A" })).cost, null);
  assert.equal((await session.setOutcome({ gold: "A" })).settings.segment, "billing");
});

test("the report counts a segment's sessions, and the calls that they saved", async () => {
  await client.putProfile("reported", PANEL);
  await follow(client.session(undefined, { profile: "reported", segment: "a & b" }), "AAAAA");
  await follow(client.session(undefined, { profile: "reported" }), "AAAAA");
  const { sessions, accepted, calls, calls_saved } = await client.report("reported", { segment: "a & b" });
  assert.deepEqual([sessions, accepted, calls, calls_saved], [1, 1, 4, 1]);
});

test("in an outage a panel asks the rest and escalates, and the service gets every step later", async (t) => {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  await client.putProfile("five", PANEL);
  const behind = new Client(proxy.url, { timeoutMs: 500 });
  const session = behind.session(undefined, { profile: "five" });
  await session.ask();
  proxy.always = (response) => response.writeHead(502).end();
  assert.equal(await follow(session, "AAAAA"), "abcd e escalate");
  assert.equal(await follow(behind.session(undefined, PANEL), "AAAAA"), "abcde escalate");
  await assert.rejects(behind.session(undefined, { profile: "five" }).ask(), UnavailableError);
  proxy.always = undefined;
  assert.deepEqual((await session.sync()).votes, { A: 5 });
});
