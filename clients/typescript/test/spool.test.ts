import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, type TestContext, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Client, type ClientOptions } from "saucepan-client";
import { type Fault, PACKAGE, STATE, startProxy, startService, votes } from "./service.js";

const service = await startService();
after(service.stop);

// This stays past the deadline, so the client gives up at once.
const unavailable: Fault = (response) => response.writeHead(503, { "Retry-After": "60" }).end();

/** Returns a proxy that is down until `recover`, and a function that opens clients of it with one new spool. */
async function outage(t: TestContext) {
  const proxy = await startProxy(service.url);
  t.after(proxy.stop);
  proxy.always = unavailable;
  const spool = mkdtempSync(join(STATE, "spool-"));
  const open = (options: ClientOptions = {}) => new Client(proxy.url, { spool, ...options });
  const recover = () => {
    proxy.always = undefined;
  };
  return { url: proxy.url, spool, open, recover };
}

/** Returns the answers of each round that the service has. */
async function stored(id: string): Promise<string[]> {
  const reply = await fetch(`${service.url}/v1/sessions/${id}`);
  const { rounds = [] } = (await reply.json()) as { rounds?: { agents: { answer: string }[] }[] };
  return rounds.map((round) => round.agents.map((agent) => agent.answer).join(""));
}

const KILLED = `
import { Client } from "saucepan-client";
const [url, ...ids] = process.argv.slice(1);
const client = new Client(url);
for (const session of ids.map((id) => client.session(id))) {
  for (const answers of ["ABC", "AAB"]) await session.addRound([...answers].map((answer) => ({ answer })));
}
process.kill(process.pid, "SIGKILL");
`;

test("a killed process loses no round, and later clients together store each once", async (t) => {
  const { url, recover } = await outage(t);
  const [ids, folder] = [["killed-1", "killed-2", "killed-3"], join(STATE, "saucepan")] as const;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", KILLED, url, ...ids], { cwd: PACKAGE });
  assert.deepEqual(await once(child, "exit"), [null, "SIGKILL"]);
  const modes = [".", ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode & 0o777);
  assert.deepEqual(modes, [0o700, 0o600, 0o600, 0o600]);
  recover();
  await Promise.all([new Client(url).flush(), new Client(url).flush()]);
  for (const id of ids) assert.deepEqual(await stored(id), ["ABC", "AAB"]);
  assert.deepEqual(readdirSync(folder), []);
});

test("a later client's round sends the spool, if it has the same URL and key", async (t) => {
  const { spool, open, recover } = await outage(t);
  const { session: id } = await open({ key: "planted" }).session().addRound(votes("AAA"));
  const [name = ""] = readdirSync(spool);
  assert.doesNotMatch(name + readFileSync(join(spool, name)), /planted/);
  recover();
  assert.equal(await open({ key: "other" }).flush(), 0);
  assert.deepEqual(await stored(id), []);
  await open({ key: "planted" }).session().addRound(votes("BBB"));
  for (let tries = 0; tries < 600 && readdirSync(spool).length; tries++) await setTimeout(50);
  assert.deepEqual(await stored(id), ["AAA"]);
});

test("a process that resumes or reads a session first sends what another left of it", async (t) => {
  const { open, recover } = await outage(t);
  for (const id of ["resumed", "read"]) await open().session(id).addRound(votes("ABC"));
  await open().session("resumed").addRound(votes("AAB"), { round: 2 });
  recover();
  assert.equal((await open().session("read").gate()).round, 1);
  assert.equal((await open().session("resumed").addRound(votes("AAA"), { round: 3 })).degraded, false);
  assert.deepEqual(await stored("resumed"), ["ABC", "AAB", "AAA"]);
});

test("a round waits for earlier ones that are in another machine's spool", async (t) => {
  const { open, recover } = await outage(t);
  const elsewhere = { spool: mkdtempSync(join(STATE, "spool-")) };
  await open(elsewhere).session("two-machines").addRound(votes("ABC"));
  await open().session("two-machines").addRound(votes("AAB"), { round: 2 });
  recover();
  assert.deepEqual([await open().flush(), await open(elsewhere).flush(), await open().flush()], [1, 0, 0]);
  assert.deepEqual(await stored("two-machines"), ["ABC", "AAB"]);
});

test("two debates under one id are never mixed, and a deleted session does not come back", async (t) => {
  const { open, recover } = await outage(t);
  t.mock.method(console, "warn", () => undefined);
  for (const id of ["shared", "deleted"]) await open().session(id).addRound(votes("ABC"));
  const second = open().session("shared");
  for (const answers of ["CCD", "CCC"]) await second.addRound(votes(answers));
  recover();
  await open().session("deleted").delete();
  assert.equal(await open().flush(), 0);
  assert.deepEqual([await stored("shared"), await stored("deleted")], [["ABC"], []]);
});

test("with no spool, or one that cannot be written, sessions wait in memory", async (t) => {
  const { spool, open, recover } = await outage(t);
  const warn = t.mock.method(console, "warn", () => undefined);
  writeFileSync(join(spool, "file"), "");
  const clients = [open({ spool: null }), open({ spool: join(spool, "file/spool") })];
  const ids: string[] = [];
  for (const client of [...clients, ...clients]) ids.push((await client.session().addRound(votes("AAA"))).session);
  recover();
  for (const client of clients) assert.equal(await client.flush(), 0);
  for (const id of ids) assert.deepEqual(await stored(id), ["AAA"]);
  assert.equal(warn.mock.callCount(), 1);
});

test("a full spool drops its oldest file, and a damaged one holds up no other", async (t) => {
  const { spool, open, recover } = await outage(t);
  t.mock.method(console, "warn", () => undefined);
  // A file's name has its size.
  const oldest = `${"0".repeat(16)}-${"a".repeat(24)}-${"b".repeat(24)}-${256 * 2 ** 20}-cccccccc.json`;
  for (const name of [oldest, "mine.json"]) writeFileSync(join(spool, name), "");
  for (const id of ["damaged", "sound"]) await open().session(id).addRound(votes("AAA"));
  const [damaged = ""] = readdirSync(spool).sort();
  writeFileSync(join(spool, damaged), '{"id": "');
  recover();
  assert.equal(await open().flush(), 0);
  assert.deepEqual([await stored("sound"), readdirSync(spool).sort()], [["AAA"], [damaged, "mine.json"]]);
});
