import type { Verdict } from "./types.js";

/**
 * Returns the advice for a round that the service has not judged. It has no answer, and is never `stop`. `unasked` has
 * the members of a panel that have not answered, and is null in a debate.
 */
export function degradedVerdict(
  session: string,
  round: number,
  outOfRounds: boolean,
  unasked: string[] | null,
  cause: string,
): Verdict {
  const isLast = outOfRounds || unasked?.length === 0;
  const message = `The round was not judged, because ${cause}.`;
  return {
    session,
    round,
    at: new Date().toISOString(),
    action: isLast ? "escalate" : "continue",
    done: isLast,
    ask: isLast && unasked ? [] : unasked,
    reason: isLast ? "out_of_rounds" : "undecided",
    message,
    degraded: true,
    warnings: [{ code: "degraded", agent: null, message }],
    gate: { passed: false, failed: [{ check: "unchecked", value: null, minimum: null }] },
    final: isLast,
    answer: null,
    answer_text: null,
    decision: null,
    votes: {},
    agents: [],
    confidence: 0,
    support: 0,
    probability: null,
    conviction: null,
    evidence: null,
    cost: null,
    fields: null,
    agreement: 0,
    entropy: 0,
    mu: 0,
    v: 0,
    gain: 0,
  };
}
