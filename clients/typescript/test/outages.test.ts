import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import { Client, type ClientOptions, UnavailableError } from "saucepan-client";
import { type Fault, startProxy, startService, votes } from "./service.js";

const service = await startService();
after(service.stop);

async function behindProxy(t: TestContext, options: ClientOptions = {}) {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  return { proxy, client: new Client(proxy.url, options) };
}

const reset: Fault = (response) => response.destroy();
const OUTAGES: Record<string, Fault> = {
  "resets connections": reset,
  "never replies": () => undefined,
  "is behind a failing proxy": (response) => response.writeHead(502).end("Bad Gateway"),
  "is behind a proxy that has no route to it": (response) => response.writeHead(404).end('{"code": "no_route"}'),
  "is replaced by something that says stop": (response) => response.writeHead(200).end('{"action": "stop"}'),
  redirects: (response) => response.writeHead(307, { Location: `${service.url}/v1/sessions/x/rounds` }).end(),
};

for (const [name, fault] of Object.entries(OUTAGES)) {
  test(`the advice is never stop when the service ${name}`, async (t) => {
    const { proxy, client } = await behindProxy(t, { timeoutMs: 100 });
    proxy.always = fault;
    const session = client.session(undefined, { max_rounds: 2 });
    const verdicts = [await session.addRound(votes("AAA")), await session.addRound(votes("AAA"))];
    verdicts.push(await client.session().addRound(votes("AAA"), { final: true }));
    assert.deepEqual(
      verdicts.map((verdict) => verdict.action),
      ["continue", "escalate", "escalate"],
    );
    assert.ok(verdicts.every((verdict) => verdict.degraded && verdict.answer === null && !verdict.gate.passed));
    await assert.rejects(session.gate(), UnavailableError);
  });
}

test("a round whose reply was lost is sent again, and stored once", async (t) => {
  const { proxy, client } = await behindProxy(t);
  proxy.faults.push((response, forward) => forward().then(() => response.destroy()));
  const session = client.session();
  const verdict = await session.addRound(votes("AAA"));
  assert.deepEqual([verdict.round, verdict.action, proxy.requests.length], [1, "stop", 2]);
  const stored = await session.get();
  assert.equal("rounds" in stored && stored.rounds.length, 1);
});

test("a retry waits for Retry-After", async (t) => {
  const { proxy, client } = await behindProxy(t);
  const headers = { "Retry-After": "1", "Saucepan-Request-Id": "r" };
  proxy.faults.push((response) => response.writeHead(429, headers).end('{"code": "rate_limited"}'));
  const start = performance.now();
  assert.equal((await client.session().addRound(votes("AAA"))).action, "stop");
  assert.ok(performance.now() - start >= 1000);
});

// This stays past the deadline, so the client gives up at once.
const unavailable: Fault = (response) => response.writeHead(503, { "Retry-After": "60" }).end();

test("missed rounds are sent before the next one, and give the verdict that they would have", async (t) => {
  const { proxy, client } = await behindProxy(t);
  const [session, undisturbed] = [client.session(), new Client(service.url).session()];
  proxy.faults.push(unavailable, unavailable);
  for (const answers of ["ABC", "AAB"]) {
    assert.equal((await session.addRound(votes(answers))).degraded, true);
    await undisturbed.addRound(votes(answers));
  }
  const [got, expected] = [await session.addRound(votes("AAA")), await undisturbed.addRound(votes("AAA"))];
  assert.deepEqual([got.round, got.degraded, got.confidence], [3, false, expected.confidence]);
});

test("the gate does not answer for an earlier round than the last", async (t) => {
  const { proxy, client } = await behindProxy(t);
  const session = client.session();
  await session.addRound(votes("AAA"));
  proxy.faults.push(unavailable);
  await session.addRound(votes("ABC"));
  const gate = await session.gate();
  assert.deepEqual([gate.round, gate.passed], [2, false]);
});

test("onUnavailable: throw leaves the round to be added again", async (t) => {
  const { proxy, client } = await behindProxy(t, { onUnavailable: "throw" });
  const session = client.session();
  proxy.faults.push(unavailable);
  await assert.rejects(session.addRound(votes("AAA")), UnavailableError);
  assert.equal((await session.addRound(votes("AAA"))).round, 1);
});
