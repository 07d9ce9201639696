import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { inspect } from "node:util";
import { Client } from "saucepan-client";
import { ROOT, startProxy, startService, votes } from "./service.js";

const service = await startService();
after(service.stop);

const CASES: { secrets: { message: string; secret: string }[]; harmless: string[] } = JSON.parse(
  readFileSync(join(ROOT, "tests/data/credentials.json"), "utf8"),
);

test("an agent's error is sent without its credentials, and otherwise unchanged", async (t) => {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  const filled = (fill: (secret: string) => string) =>
    [...CASES.secrets.map(({ message, secret }) => message.replace("SECRET", fill(secret))), ...CASES.harmless].map(
      (error) => ({ error }),
    );
  await new Client(proxy.url).session().addRound(filled((secret) => secret));
  assert.deepEqual(
    JSON.parse(proxy.requests[0]?.body ?? "").agents,
    filled(() => "[redacted]"),
  );
});

test("no kind of failed reply carries a credential to the service", async (t) => {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  const message = "Incorrect API key provided: sk-planted123";
  const error = new Error(message);
  const replies = [
    error,
    { status: "rejected", reason: message },
    { agent: "a", error },
    { agent: "b", response: error },
  ];
  const bodies = [{ error: { message } }, { detail: message }, [{ choices: [] }, { error: { message } }]];
  const session = new Client(proxy.url).session();
  const { agents } = await session.addRound([...replies, ...bodies]);
  await session.addAgent("a", error, { round: 2, expected: 2 });
  assert.ok(agents.every((agent) => agent.error?.endsWith("Incorrect API key provided: [redacted]")));
  assert.doesNotMatch(inspect(proxy.requests), /planted/);
});

test("a URL's password is sent as basic authentication", async (t) => {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  const verdict = await new Client(proxy.url.replace("//", "//ada:p%40ss%C3%A9@")).session().addRound(votes("AAA"));
  assert.equal(verdict.action, "stop");
  assert.equal(proxy.requests[0]?.authorization, `Basic ${Buffer.from("ada:p@ssé").toString("base64")}`);
});

test("no error repeats a password, a key or a header's value", async () => {
  const closed = await startProxy(service.url);
  await closed.stop();
  const url = closed.url.replace("//", "//ada:planted@");
  for (const call of [
    async () => new Client(`${url}port`),
    () => new Client(url, { timeoutMs: 100 }).session().get(),
    () => new Client(url, { timeoutMs: 100 }).session().addRound(votes("AAA")),
    () => new Client(closed.url, { key: "planted\nkey" }).session().get(),
    () => new Client(closed.url, { headers: { "X-Key": "planted\nkey" } }).session().get(),
  ]) {
    const result = await call().catch((error: unknown) => error);
    assert.doesNotMatch(inspect(result, { depth: null }), /planted/, String(call));
  }
});
