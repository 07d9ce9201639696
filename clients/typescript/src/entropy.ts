/** The mean token entropy, by the same rules as the service's. */

export interface Logprobs {
  /** Each token's alternatives. */
  rows: number[][];
  /** The sampled tokens' own logprobs. */
  sampled: number[];
}

export interface Measure {
  entropy: number | null;
  source: "top_k" | "surprisal" | null;
  /** How many tokens were scored. */
  tokens: number;
}

// OpenAI and vLLM write -9999 for "not measured".
const UNMEASURED = 9999;
// A logprob can pass 0 by rounding. Well above it, the server is reporting logits.
export const ROUNDING = 1e-3;

export function measure({ rows, sampled }: Logprobs, topK?: number | null): Measure {
  const usable = rows.map((row) => row.filter(isUsable)).filter((row) => row.length > 0);
  if (usable.some((row) => row.length >= 2)) {
    const entropies = usable.map((row) => entropyOf(row.sort((a, b) => b - a).slice(0, topK ?? undefined)));
    return { entropy: mean(entropies), source: "top_k", tokens: usable.length };
  }
  const own = meanLogprob(sampled);
  if (own) return { entropy: -own, source: "surprisal", tokens: sampled.filter(isUsable).length };
  return { entropy: null, source: null, tokens: 0 };
}

/** Returns the mean of the sampled tokens' logprobs, or null if there are none or they are logits. */
export function meanLogprob(sampled: number[]): number | null {
  const usable = sampled.filter(isUsable);
  const areLogprobs = usable.length > 0 && usable.every((value) => value <= ROUNDING);
  return areLogprobs ? mean(usable.map((value) => Math.min(value, 0))) : null;
}

function isUsable(logprob: number): boolean {
  return Math.abs(logprob) < UNMEASURED;
}

/** Returns −Σ p ln p after the probabilities are scaled to sum to 1. `row` begins with its largest logprob. */
function entropyOf(row: number[]): number {
  const largest = row[0] ?? 0;
  let total = 0;
  let weighted = 0;
  for (const logprob of row) {
    const weight = Math.exp(logprob - largest);
    total += weight;
    weighted += (logprob - largest) * weight;
  }
  return Math.log(total) - weighted / total;
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
