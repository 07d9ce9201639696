/** Taking the alternatives out of OpenAI-shaped responses: chat, legacy completions and Responses, whole or streamed. */

import type { Logprobs } from "./entropy.js";
import { type Fields, isFields } from "./json.js";

/** One choice of a response. `response` is a copy with only that choice, and without the tokens' alternatives. */
export interface Choice extends Logprobs {
  response: object;
  /** At least the length of the reply's text. */
  characters: number;
}

class UnknownLayout extends Error {}

const LAST_EVENTS = ["response.completed", "response.incomplete", "response.failed"];

/** Returns each choice, or undefined for a response of any other shape. The response is not changed. */
export function splitChoices(response: object): Choice[] | undefined {
  try {
    return Array.isArray(response) ? splitStream(response) : splitWhole(response as Fields);
  } catch (error) {
    if (error instanceof UnknownLayout) return undefined;
    throw error;
  }
}

function splitWhole(response: Fields): Choice[] | undefined {
  if (Array.isArray(response.choices)) {
    // The service tells choices from copies by their index, which some servers leave 0.
    const apart = response.choices.length > 1;
    return response.choices.map((each, index) =>
      gather((found) => ({ ...response, choices: [{ ...stripChoice(each, found), ...(apart && { index }) }] })),
    );
  }
  if (Array.isArray(response.output)) return [gather((found) => stripOutput(response, found))];
  return undefined;
}

function splitStream(items: unknown[]): Choice[] | undefined {
  const chunks = items.filter(isFields);
  const last = chunks.at(-1);
  if (last && LAST_EVENTS.includes(String(last.type))) {
    // The last event repeats the whole response.
    const whole = gather((found) => [{ ...last, response: stripOutput(fields(last.response), found) }]);
    return whole.sampled.length && !chunks.some((chunk) => chunk.type === "error") ? [whole] : undefined;
  }
  const choices = chunks.flatMap((chunk) => list(chunk.choices)).map(fields);
  if (!choices.length || choices.some((choice) => (choice.message && !choice.delta) || choice.index)) return undefined;
  const strip = (item: unknown, found: Choice) => {
    if (!isFields(item) || !Array.isArray(item.choices)) return item;
    if (item.choices.length > 1) throw new UnknownLayout();
    return { ...item, choices: item.choices.map((each) => stripChoice(each, found)) };
  };
  return [gather((found) => items.map((item) => strip(item, found)))];
}

function gather(strip: (found: Choice) => object): Choice {
  const found: Choice = { response: {}, rows: [], sampled: [], characters: 0 };
  found.response = strip(found);
  return found;
}

function stripChoice(value: unknown, found: Choice): Fields {
  const choice = fields(value);
  const message = choice.delta ?? choice.message;
  const text = (isFields(message) && message.content) || choice.text || "";
  found.characters += typeof text === "string" ? text.length : JSON.stringify(text).length;
  if (choice.logprobs == null) return choice;
  const { top_logprobs: rows, ...logprobs } = fields(choice.logprobs);
  for (const name of ["reasoning_content", "content", "refusal"]) {
    if (logprobs[name] != null) logprobs[name] = stripEntries(logprobs[name], found);
  }
  for (const row of list(rows)) addRow(isFields(row) ? Object.values(row) : list(row), found);
  for (const logprob of list(logprobs.token_logprobs)) found.sampled.push(logprobOf(logprob));
  return { ...choice, logprobs };
}

function stripOutput(response: Fields, found: Choice): Fields {
  const stripPart = (part: unknown) => {
    if (!isFields(part)) throw new UnknownLayout();
    found.characters += typeof part.text === "string" ? part.text.length + 1 : 0;
    return { ...part, logprobs: stripEntries(part.logprobs, found) };
  };
  const output = list(response.output)
    .map(fields)
    .map((item) => (item.type === "message" ? { ...item, content: list(item.content).map(stripPart) } : item));
  // The rest of a response repeats the request, with its instructions and tools.
  const { id, model, status, error, incomplete_details, usage, service_tier } = response;
  return { id, model, status, error, incomplete_details, usage, service_tier, output };
}

function stripEntries(entries: unknown, found: Choice): Fields[] {
  return list(entries)
    .map(fields)
    .map(({ token, logprob, bytes, top_logprobs, topLogprobs }) => {
      if (typeof logprob !== "number" || topLogprobs) throw new UnknownLayout();
      found.sampled.push(logprob);
      addRow(list(top_logprobs), found);
      // Bytes matter only where the text may be half a character.
      return typeof token === "string" && /^[ -[\]-~\n]+$/.test(token) ? { token, logprob } : { token, logprob, bytes };
    });
}

function addRow(alternatives: unknown[], found: Choice): void {
  if (alternatives.length) found.rows.push(alternatives.map((each) => logprobOf(isFields(each) ? each.logprob : each)));
}

function logprobOf(value: unknown): number {
  if (typeof value === "number") return value;
  if (value == null) return Number.NaN;
  throw new UnknownLayout();
}

function fields(value: unknown): Fields {
  if (isFields(value)) return value;
  throw new UnknownLayout();
}

function list(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (value == null) return [];
  throw new UnknownLayout();
}
