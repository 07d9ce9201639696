import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client, type FeedEvent, isVerdict, RequestError } from "saucepan-client";
import { startService, votes } from "./service.js";

const service = await startService();
after(service.stop);
const client = new Client(service.url);

test("a debate runs until the agents agree, and takes an outcome", async () => {
  const session = client.session(undefined, { answer_kind: "choice" });
  const [first, second] = await Promise.all([session.addRound(votes("ABB")), session.addRound(votes("BBB"))]);
  assert.deepEqual([first.round, first.action, second.round, second.action], [1, "continue", 2, "stop"]);
  assert.deepEqual(await session.addRound(votes("ABB"), { round: 1 }), first);
  assert.equal((await session.gate({ answer: "B" })).passed, true);
  assert.equal((await session.gate({ answer: "A" })).passed, false);
  assert.equal((await session.gate({ min_confidence: 1 })).passed, false);
  assert.equal((await session.setOutcome({ gold: "B" })).outcome?.gold, "B");
  assert.equal((await session.withdrawOutcome()).outcome, null);
  await session.delete();
  await assert.rejects(session.get(), { name: "RequestError", status: 404 });
});

test("a reply may be text, a number, a response, an error or a settled promise", async () => {
  const response = { choices: [{ message: { content: "The answer is 4." } }] };
  const settled = await Promise.allSettled([Promise.resolve(response), Promise.reject(new Error("slow"))]);
  const failures = [new Error("lost"), { agent: "f", error: new Error("lost") }, { error: { message: "full" } }, null];
  const verdict = await client.session().addRound(["4", 4, { agent: "r", response }, ...settled, ...failures]);
  assert.deepEqual(
    verdict.agents.map((agent) => agent.answer ?? agent.error),
    ["4", "4", "4", "4", "Error: slow", "Error: lost", "Error: lost", "full", "no response"],
  );
});

test("objects are answers under json", async () => {
  const session = client.session(undefined, { answer_kind: "json" });
  const answer = { verdict: "refund", amount: 20 };
  assert.equal((await session.addRound([{ answer }, '{"amount": 20, "verdict": "refund"}'])).agreement, 1);
  assert.equal((await session.gate({ answer })).passed, true);
});

test("a refused round names the field, and does not use up its number", async () => {
  const session = client.session();
  await assert.rejects(session.addRound([{ answer: "A", entropy: -1 }]), (error) => {
    return error instanceof RequestError && error.problem.pointer === "/agents/0/entropy";
  });
  assert.equal((await session.addRound(votes("A"))).round, 1);
  await assert.rejects(session.addRound(votes("B"), { round: 1 }), { code: "round_conflict" });
});

test("what JSON or a URL would silently change is refused", async () => {
  assert.throws(() => client.session("s", { min_support: Number.NaN }), /min_support is NaN/);
  assert.throws(() => client.session(".."), /cannot be used as a name/);
  assert.throws(() => new Client("localhost:8000"), /must be like http/);
  await assert.rejects(client.session().addRound([{ answer: "A", entropy: Number.NaN }]), /entropy is NaN/);
  await assert.rejects(client.session().addRound([Promise.resolve("A")]), /await it/);
  await assert.rejects(client.session().addRound([(async function* () {})()]), /array of its chunks/);
});

test("agents post alone, and a wait that began first gets the verdict", async () => {
  const { id } = client.session();
  const worker = () => client.session(id, { team_size: 2 });
  const waiting = worker().wait(1);
  const first = await worker().addAgent("model a?", "The answer is B.", { round: 1 });
  assert.deepEqual(!isVerdict(first) && [first.waiting, first.posted], [1, ["model a?"]]);
  const last = await worker().addAgent("b", { answer: "B" }, { round: 1 });
  assert.deepEqual(await waiting, last);
  assert.equal(isVerdict(last) && last.votes.B, 2);
});

test("a wait ends when its signal is aborted", async () => {
  await assert.rejects(client.session().wait(1, { signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
});

test("events are followed, and resume with nothing missed", async () => {
  const old = client.events({ follow: false });
  for await (const event of old) assert.ok(event.id);
  const events = client.events({ cursor: old.cursor });
  const next = async () => {
    for await (const event of events) return event;
    assert.fail("the feed ended");
  };
  const first = next();
  for (const id of ["e1", "e2", "e3"]) await client.session(id).addRound(votes("AB"), { final: true });
  const seen: FeedEvent[] = [await first, await next(), await next()];
  assert.deepEqual(
    seen.map((event) => `${event.type} ${event.session}`),
    ["session.decided e1", "session.decided e2", "session.decided e3"],
  );
});

test("the key is sent, and a wrong one is an error and not an outage", async (t) => {
  const key = "a-key-that-is-long-enough-for-the-service";
  const locked = await startService({ SAUCEPAN_API_KEYS: `acme:write:${key}` });
  t.after(locked.stop);
  assert.equal((await new Client(locked.url, { key }).session().addRound(votes("AA"))).degraded, false);
  await assert.rejects(new Client(locked.url, { key: "wrong" }).session().addRound(votes("AA")), { status: 401 });
});

test("every method of a session that names another question throws a conflict", async () => {
  const own = client.session(undefined, { question: "Is it red?" });
  await own.addRound(votes("AAA"));
  await own.setOutcome({ gold: "A" });
  const other = client.session(own.id, { question: "Is it blue?" });
  for (const call of [
    () => other.addRound(votes("AAA")),
    () => other.addAgent("a", "A", { round: 2, expected: 2 }),
    () => other.wait(1),
    () => other.wait(2),
    () => other.get(),
    () => other.gate(),
    () => other.sync(),
    () => other.setOutcome({ gold: "B" }),
    () => other.withdrawOutcome(),
    () => other.delete(),
  ]) {
    await assert.rejects(call, { status: 409, code: "settings_conflict" }, String(call));
  }
  assert.equal((await own.gate()).passed, true);
  assert.equal((await own.setOutcome({ gold: "A" })).outcomes.length, 1);
  await own.delete();
});
