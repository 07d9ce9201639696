/** Turning what the caller has into the agents of a request. */

import { withSafeErrors } from "./credentials.js";
import { type Fields, finiteCopy, isFields } from "./json.js";
import type { Agent, Reply } from "./types.js";

// As a record of `Agent`'s keys, this fails to compile when the API gains a field.
const AGENT_FIELDS: Record<keyof Agent, true> = {
  agent: true,
  response: true,
  text: true,
  answer: true,
  logprobs: true,
  entropy: true,
  error: true,
  model: true,
  mean_logprob: true,
  tokens: true,
  entropy_source: true,
  answer_logprob: true,
  signals: true,
  found_by: true,
  answer_text: true,
  warnings: true,
  alternatives: true,
  input_tokens: true,
  output_tokens: true,
  cost: true,
  usage_share: true,
  response_digest: true,
};

export function toAgent(reply: Reply): Agent {
  return withSafeErrors(agentOf(reply)) as Agent;
}

function agentOf(reply: Reply): Agent {
  if (reply == null) return { error: "no response" };
  if (reply instanceof Error) return { error: String(reply) };
  if (typeof reply === "string") return { text: reply };
  if (typeof reply === "number") return finiteCopy({ answer: reply });
  const fields = reply as Fields;
  if (fields.status === "fulfilled") return agentOf(fields.value as Reply);
  if (fields.status === "rejected") return { error: String(fields.reason) };
  if (!isFields(reply) || !isAgent(fields)) return { response: checked(reply) };
  const { response, logprobs, error, ...rest } = fields;
  if (response instanceof Error) return { ...finiteCopy(rest), error: String(response) };
  if (isFields(response)) checked(response);
  return { ...finiteCopy(rest), response, logprobs, error: error instanceof Error ? String(error) : error } as Agent;
}

function isAgent(value: Fields): boolean {
  if ("agent" in value || "answer" in value || "entropy" in value) return true;
  const names = Object.keys(value);
  return names.length > 0 && names.every((name) => Object.hasOwn(AGENT_FIELDS, name)) && !isErrorBody(value.error);
}

function isErrorBody(error: unknown): boolean {
  return isFields(error) && !(error instanceof Error);
}

function checked(response: object): object {
  if ("then" in response) throw new TypeError("a reply is a promise; await it, or use Promise.allSettled");
  if (Symbol.asyncIterator in response) throw new TypeError("a reply is a stream; pass the array of its chunks");
  return response;
}
