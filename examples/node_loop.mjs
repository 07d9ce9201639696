// A debate loop for Node.js 18 or later, with fetch alone. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL.
import { randomUUID } from "node:crypto";

const { OPENAI_BASE_URL, OPENAI_API_KEY, MODEL, SAUCEPAN_URL = "http://127.0.0.1:8000", SAUCEPAN_API_KEY } = process.env;
const QUESTION = "What is 63 - 10 + 15? Work it out briefly, and end with the result.";

async function post(url, key, body) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
  return response.json();
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

// The mean entropy of each token's alternatives. Without any it is left out, and never sent as 0.
function reduce({ model, choices: [{ message, logprobs }] }) {
  const measured = (token) => (token.top_logprobs ?? []).map((a) => a.logprob).filter((x) => x !== null && x > -9999);
  const rows = (logprobs?.content ?? []).map(measured).filter((row) => row.length);
  const agent = { text: message.content ?? "", model };
  if (!rows.some((row) => row.length > 1)) return agent;
  const entropies = rows.map((row) => {
    const shifted = row.map((x) => x - Math.max(...row));
    const z = sum(shifted.map(Math.exp));
    return Math.log(z) - sum(shifted.map((x) => x * Math.exp(x))) / z;
  });
  return { ...agent, entropy: sum(entropies) / rows.length, entropy_source: "top_k", tokens: rows.length };
}

const ask = (messages) =>
  post(`${OPENAI_BASE_URL}/chat/completions`, OPENAI_API_KEY, { model: MODEL, messages, logprobs: true, top_logprobs: 10, max_tokens: 96 });
const chats = [0, 1, 2].map(() => [{ role: "user", content: QUESTION }]);
const rounds = `${SAUCEPAN_URL}/v1/sessions/${randomUUID()}/rounds`;

let verdict;
for (let round = 1; !verdict?.done; round++) {
  const agents = (await Promise.all(chats.map(ask))).map(reduce);
  verdict = await post(rounds, SAUCEPAN_API_KEY, { round, settings: { max_rounds: 3, answer_kind: "number" }, agents });
  chats.forEach((chat, place) => {
    const others = agents.filter((_, other) => other !== place).map((agent) => agent.text).join("\n");
    chat.push({ role: "assistant", content: agents[place].text }, { role: "user", content: `Other agents said:\n${others}\n\n${QUESTION}` });
  });
}
console.log(verdict.action, verdict.answer, verdict.confidence.toFixed(2));
