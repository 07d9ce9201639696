/** Requests with retries. Every route that the client uses is idempotent, so a retry is always safe. */

import { safeError } from "./credentials.js";
import { RequestError, UnavailableError } from "./errors.js";
import { isFields, parse } from "./json.js";
import type { Problem } from "./types.js";

export interface TransportOptions {
  /** Sent as a bearer token. */
  key?: string;
  /** The most time that one call may take, with its retries, in milliseconds. The default is 10,000. */
  timeoutMs?: number;
  /** More headers for every request. A function is called each time, which suits `traceparent`. */
  headers?: Record<string, string> | (() => Record<string, string>);
  fetch?: typeof fetch;
}

export interface Request {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  query?: Record<string, string | number | undefined>;
  body?: string;
  headers?: Record<string, string>;
  /** When to give up, by `performance.now()`. */
  deadline?: number;
  signal?: AbortSignal;
}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
// Only the service sets this header, so a reply without it came from a proxy.
const SERVICE_HEADER = "Saucepan-Request-Id";

type Attempt = { value: unknown } | { failure: string; retryAfterMs?: number };

export class Transport {
  readonly timeoutMs: number;
  readonly #url: string;
  readonly #authorization: string | undefined;
  readonly #options: TransportOptions;

  constructor(url: string, options: TransportOptions) {
    // The errors of `URL`, `Headers` and `fetch` repeat what they were given, so none of them may see a bad secret.
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new TypeError("the service's URL must be like http://127.0.0.1:8000");
    }
    const { origin, pathname, username, password } = new URL(url);
    this.#url = origin + pathname.replace(/\/+$/, "");
    if (username || password) this.#authorization = `Basic ${btoa(percentDecoded(`${username}:${password}`))}`;
    else if (options.key) this.#authorization = `Bearer ${options.key.trim()}`;
    this.#options = options;
    this.timeoutMs = options.timeoutMs ?? 10_000;
    if (!(this.timeoutMs > 0 && this.timeoutMs < 2 ** 30)) throw new TypeError("timeoutMs must be a positive number");
  }

  /** The URL and the key, which decide whose sessions a request reaches. */
  account(): string {
    return `${this.#url} ${this.#headers({}).get("Authorization") ?? ""}`;
  }

  deadline(extraMs = 0): number {
    return performance.now() + this.timeoutMs + extraMs;
  }

  /** Returns the reply's JSON. Throws `RequestError`, `UnavailableError`, or the reason of an aborted `signal`. */
  async send<T>(path: string, request: Request = {}): Promise<T> {
    const deadline = request.deadline ?? this.deadline();
    for (let retries = 0; ; retries++) {
      const attempt = await this.#attempt(path, request, deadline);
      if ("value" in attempt) return attempt.value as T;
      const backoff = Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      const pause = backoff + (attempt.retryAfterMs ?? 0);
      if (performance.now() + pause >= deadline) {
        throw new UnavailableError(`the service is unavailable: ${attempt.failure}`);
      }
      await sleep(pause, request.signal);
    }
  }

  async #attempt(path: string, request: Request, deadline: number): Promise<Attempt> {
    const timeout = AbortSignal.timeout(Math.max(Math.ceil(deadline - performance.now()), 1));
    const init: RequestInit = {
      method: request.method ?? "GET",
      body: request.body,
      headers: this.#headers(request),
      // A redirect could carry the agents' text to another host.
      redirect: "manual",
      signal: request.signal ? AbortSignal.any([request.signal, timeout]) : timeout,
    };
    let response: Response;
    let text: string;
    try {
      response = await (this.#options.fetch ?? fetch)(this.#url + path + queryString(request.query), init);
      text = await response.text();
    } catch (error) {
      request.signal?.throwIfAborted();
      return { failure: timeout.aborted ? "it did not reply in time" : describe(error) };
    }
    return interpret(response, text);
  }

  #headers(request: Request): Headers {
    const own = this.#options.headers;
    const given = { ...(typeof own === "function" ? own() : own), ...request.headers };
    if (this.#authorization) given.Authorization = this.#authorization;
    const headers = new Headers();
    for (const [name, value] of Object.entries(given)) {
      try {
        headers.set(name, value);
      } catch {
        throw new TypeError(`the header ${name} has a character that cannot be sent`);
      }
    }
    if (request.body !== undefined) headers.set("Content-Type", "application/json");
    return headers;
  }
}

function interpret(response: Response, text: string): Attempt {
  const { status, headers } = response;
  const body = parse(text);
  const fromService = headers.has(SERVICE_HEADER);
  if (fromService && (status === 204 || (response.ok && isFields(body)))) return { value: body };
  const problem = fromService && isFields(body) && typeof body.code === "string" ? (body as Problem) : undefined;
  if (problem && status < 500 && status !== 408 && status !== 429) throw new RequestError(problem);
  return {
    failure: problem?.detail ?? `something other than Saucepan replied with status ${status}`,
    retryAfterMs: Math.max(Number(headers.get("Retry-After")) * 1000, 0) || 0,
  };
}

function describe(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return safeError((cause instanceof Error && cause.message) || String(error));
}

/** Returns one character for each byte, as `btoa` needs. */
function percentDecoded(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function queryString(query: Request["query"] = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Returns a name as one segment of a path. URLs give `.` and `..` another meaning, however they are escaped. */
export function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new TypeError(`${JSON.stringify(name)} cannot be used as a name`);
  return encodeURIComponent(name);
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
