import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { Client, entropies, type Reply, type Settings } from "saucepan-client";
import { ROOT, startProxy, startService } from "./service.js";

const service = await startService();
const proxy = await startProxy(service.url);
after(proxy.stop);
after(service.stop);

const DATA = join(process.env.REFERENCE_DATA ?? join(ROOT, "../shared/data"), "responses");
const skip = !existsSync(DATA) && !process.env.NO_SKIPS && "the recorded responses are absent; set REFERENCE_DATA";
const readJson = (name: string) => JSON.parse(readFileSync(join(DATA, name), "utf8"));
const DEBATE: object[][] = JSON.parse(
  gunzipSync(readFileSync(join(ROOT, "tests/data/completions.json.gz"))).toString(),
);

function assertClose(got: unknown, expected: unknown, path: string): void {
  if (typeof got === "number" && typeof expected === "number") {
    assert.ok(Math.abs(got - expected) < 1e-9, `${path}: ${got} is not ${expected}`);
  } else if (got && expected && typeof got === "object" && typeof expected === "object") {
    assert.deepEqual(Object.keys(got), Object.keys(expected), path);
    for (const [name, value] of Object.entries(expected)) assertClose(Reflect.get(got, name), value, `${path}.${name}`);
  } else {
    assert.equal(got, expected, path);
  }
}

/** Checks that the reduced round gets the verdict that Python gives the whole one, and returns the body that was sent. */
async function sendBothWays(replies: Reply[], settings: Settings = {}, name = "verdict"): Promise<string> {
  const before = JSON.stringify(replies);
  const whole = await new Client(service.url, { reduce: false }).session(undefined, settings).addRound(replies);
  const reduced = await new Client(proxy.url).session(undefined, settings).addRound(replies);
  assertClose({ ...reduced, session: "", at: "" }, { ...whole, session: "", at: "" }, name);
  assert.equal(JSON.stringify(replies), before);
  return proxy.requests.at(-1)?.body ?? "";
}

function chat(...choices: number[][][]) {
  const entry = (row: number[]) => ({ token: "4", logprob: row[0], top_logprobs: row.map((logprob) => ({ logprob })) });
  return {
    choices: choices.map((rows) => ({
      message: { content: "4".repeat(rows.length) },
      logprobs: { content: rows.map(entry) },
    })),
  };
}

test("a real debate gets the same verdicts from a small part of its bytes", async () => {
  for (const replies of DEBATE) {
    const body = await sendBothWays(replies, { answer_kind: "number" });
    assert.ok(body.length < JSON.stringify(replies).length / 4);
  }
});

test("top_k is taken from the settings, the profile or the stored session", async () => {
  const replies = [chat([[-0.5, -3, -1.5]])];
  const headers = { "Content-Type": "application/json" };
  await fetch(`${service.url}/v1/profiles/two`, { method: "PUT", headers, body: '{"top_k": 2}' });
  for (const settings of [{ top_k: 2 }, { profile: "two" }, { profile: "two", top_k: null }]) {
    assert.doesNotMatch(await sendBothWays(replies, settings), /top_logprobs/);
  }
  const first = await new Client(service.url).session("begun", { top_k: 2 }).addRound(replies);
  const second = await new Client(service.url).session("begun").addRound(replies, { round: 2 });
  assert.equal(second.entropy, first.entropy);
});

test("several choices, uneven alternatives and a logprob of 0 are reduced", async () => {
  const replies = [{ agent: "m", response: chat([[0, -20]], [[-1, -1]]) }, chat([[-1, -2, -3, -9999]])];
  assert.doesNotMatch(await sendBothWays(replies), /top_logprobs/);
});

test("reduced choices share their response's usage", async () => {
  const response = { ...chat([[0, -20]], [[-1, -1]]), model: "m", usage: { prompt_tokens: 11, completion_tokens: 2 } };
  const settings = { prices: { m: { input: 2, output: 10 } } };
  assert.doesNotMatch(await sendBothWays([response], settings), /top_logprobs/);
  const verdict = await new Client(service.url).session(undefined, settings).addRound([response]);
  assertClose([verdict.cost, ...verdict.agents.map((agent) => agent.input_tokens)], [42e-6, 6, 5], "cost");
});

test("logprobs that earn a warning are sent whole, so that the service gives it", async () => {
  const odd = [chat([[0.9, 0.1]]), chat(Array(30).fill([0, -40]))];
  await sendBothWays([...odd, { text: "so ".repeat(99), response: chat([[-1, -2]]) }]);
});

test("the recorded responses have Python's entropies and verdicts", { skip }, async (t) => {
  let supported = 0;
  const expected: Record<string, { entropy: number | null; entropy_source: string; tokens: number }[]> =
    readJson("expected.json");
  for (const [name, agents] of Object.entries(expected)) {
    const response = readJson(name);
    await sendBothWays([{ response }], {}, name);
    await sendBothWays([{ response }], { top_k: 2 }, name);
    const measures = entropies(response);
    if (!measures) continue;
    supported++;
    const wanted = agents.map(({ entropy, entropy_source, tokens }) => ({ entropy, source: entropy_source, tokens }));
    assertClose(measures, wanted, name);
  }
  t.diagnostic(`${supported} of ${Object.keys(expected).length} responses are measured locally`);
  assert.ok(supported >= 33);
});
