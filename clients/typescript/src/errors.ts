import type { Problem } from "./types.js";

export class SaucepanError extends Error {
  override name = "SaucepanError";
}

/** The service refused the request. Sending it again would not help. */
export class RequestError extends SaucepanError {
  override name = "RequestError";
  readonly status: number;
  readonly code: string;
  /** Has `pointer` for a bad field, and `expected_round` and perhaps the stored `verdict` for a conflict. */
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.problem = problem;
  }
}

/** The service did not answer in time, or said that it cannot now. The same request is safe to send later. */
export class UnavailableError extends SaucepanError {
  override name = "UnavailableError";
}
