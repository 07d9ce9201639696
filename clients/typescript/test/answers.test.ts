/** The rounds in tests/data whose votes or advice are known. tests/data/README.md describes them. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client, type Reply, type Settings } from "saucepan-client";
import { ROOT, startService } from "./service.js";

const service = await startService();
after(service.stop);
const client = new Client(service.url, { timeoutMs: 60_000 });

function cases(name: string) {
  const lines = readFileSync(join(ROOT, "tests/data", name), "utf8").trim();
  return lines.split("\n").map((line) => JSON.parse(line));
}

async function votesOf(settings: Settings, agents: Reply[]) {
  const verdict = await client.session(undefined, settings).addRound(agents);
  assert.ok(!verdict.degraded);
  return verdict.agents.map((agent) => agent.answer);
}

async function assertReads(settings: Settings, agent: Reply, answer: string | null) {
  const [vote, wanted] = await votesOf(settings, [agent, { answer }]);
  assert.equal(vote, wanted, JSON.stringify(agent));
  assert.equal(vote === null, answer === null, JSON.stringify(agent));
}

test("each round stops only where it should", async () => {
  for (const { kind, settings, agents, expect } of cases("stops.jsonl")) {
    const verdict = await client.session(undefined, settings).addRound(agents);
    assert.ok(!verdict.degraded);
    const accepted = verdict.action === "stop" ? verdict.answer : undefined;
    assert.equal(accepted?.toLowerCase(), expect.answer?.toLowerCase(), kind);
  }
});

test("each round has its votes", async () => {
  for (const { kind, settings, agents, expect } of cases("agreement.jsonl")) {
    for (const [position, answer] of (expect.answers ?? []).entries()) {
      await assertReads(settings, agents[position], answer);
    }
    const groups: number[][] = expect.groups ?? [];
    const votes = groups.length ? await votesOf(settings, agents) : [];
    for (const group of groups) {
      const vote = votes[group[0] ?? 0];
      const voters = votes.flatMap((each, position) => (each === vote ? [position] : []));
      if (vote !== null || group.length > 1) assert.deepEqual(vote === null ? [] : voters, group, kind);
    }
  }
});

test("each text has its answer", async () => {
  for (const { kind, text, answer, a, b, same } of cases("answers.jsonl")) {
    if (text !== undefined) {
      await assertReads({ answer_kind: kind }, { text }, answer);
    } else {
      const [first, second] = await votesOf({ answer_kind: kind }, [{ answer: a }, { answer: b }]);
      assert.equal(first !== null && first === second, same, `${a} and ${b}`);
    }
  }
});
