/** Computing entropies locally, so that the tokens' alternatives, which are most of a response, need not be sent. */

import { type Measure, meanLogprob, measure, ROUNDING } from "./entropy.js";
import { type Choice, splitChoices } from "./openai.js";
import type { Agent } from "./types.js";

// The service warns at these bounds, and can do so only if it sees the alternatives.
const COLLAPSED_ENTROPY = 1e-5;
const COLLAPSED_TOKENS = 30;
const CHARS_PER_TOKEN = 16;

/** Returns the entropy of each choice of an OpenAI-shaped response, or undefined for any other shape. */
export function entropies(response: object, topK?: number | null): Measure[] | undefined {
  return splitChoices(response)?.map((choice) => measure(choice, topK));
}

/** An agent whose alternatives are taken out. Its entropy can be computed once the session's `top_k` is known. */
export type Reducer = (topK: number | null) => Agent[];

/** Returns a function that gives the agent's small form, one for each choice, or undefined if it must be sent whole. */
export function reducer(agent: Agent): Reducer | undefined {
  if (!agent.response || agent.entropy !== undefined || agent.logprobs != null) return undefined;
  const choices = splitChoices(agent.response);
  if (!choices?.length || !choices.every((choice) => isOrdinary(choice, agent))) return undefined;
  // The service refuses one answer for several choices, and says why.
  if (choices.length > 1 && (agent.answer !== undefined || agent.text != null)) return undefined;
  return (topK) =>
    choices.map((choice, index) => {
      const { entropy, source, tokens } = measure(choice, topK);
      const widths = choice.rows.map((row) => Math.min(row.length, topK ?? row.length)).sort((a, b) => a - b);
      return {
        entropy_source: source,
        tokens,
        mean_logprob: meanLogprob(choice.sampled),
        ...agent,
        agent: choices.length > 1 && agent.agent != null ? `${agent.agent}.${index}` : agent.agent,
        response: choice.response,
        ...(choices.length > 1 && { usage_share: [index, choices.length] as [number, number] }),
        entropy,
        alternatives: [widths[0] ?? 0, widths.at(-1) ?? 0],
      };
    });
}

/** Returns whether every token has alternatives that would earn no warning, under any `top_k`. */
function isOrdinary(choice: Choice, agent: Agent): boolean {
  const { entropy, source, tokens } = measure(choice, 2);
  return (
    source === "top_k" &&
    tokens >= Math.max(choice.sampled.length, choice.rows.length) &&
    (agent.text?.length ?? choice.characters) <= CHARS_PER_TOKEN * (tokens + 4) &&
    ((entropy ?? 0) >= COLLAPSED_ENTROPY || tokens < COLLAPSED_TOKENS) &&
    choice.rows.every((row) => row.every((logprob) => !(logprob > ROUNDING)))
  );
}
