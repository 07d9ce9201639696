/** Removing credentials from error messages, by the same rules as the service's `core/credentials.py`. */

import { isFields } from "./json.js";

const MAX_ERROR_CHARS = 200;

// Each pattern matches a credential, after a first group that is kept.
const CREDENTIALS = [
  // The user and password of a URL, also with no scheme, or cut off before its @.
  /(:\/\/)(?:[^\s/:]*:\S+(?=@)|[^\s/]+(?=@)|[^\s/:@[]+:(?!\d*(?:[^\w%]|$))[^\s/@]+$)/g,
  /(^|[\s"'(=])[\w.-]+:[^\s/"']+(?=@[\w[])/g,
  // Every value in a URL's query, since keys and signatures have many names there.
  /([?&][\w.%-]+=)[^\s&"'<>)]+/g,
  // The value of an Authorization header.
  /(authorization[\\"']*\s?[:=,]\s?b?[\\"']+|authorization\s?[:=]\s?)(?:[a-z-]+ )?[^\s\\"']+/gi,
  /(\bbearer(?:\s|%20))(?!(?:token|auth[a-z]*|scheme)\b)[^\s\\"',]+/gi,
  /(\bBasic )(?![A-Z]?[a-z]+\b)[A-Za-z0-9+/]{8,}=*/g,
  // A value that is named as a secret. After "key: " or "token: ", two plain words are a sentence.
  /((?:password|passwd|pwd|secret|cookie|[_-]key|apikey|[_-]token)[\\"']*\s?[:=]\s?b?\\?["'])[^\\"']+/gi,
  /((?:password|passwd|pwd|secret|cookie)(?: provided)?\s?[:=]\s?)[^\s\\"']+/gi,
  /((?:key|token|credentials?|signature)(?:(?: provided| is)?[\\"']*: ?(?![a-z]{1,15},? [a-z])|=)[\\"']*)[^\s\\"',;&)]{6,}(?<![.:])/gi,
  /(\b(?:key|token|password|secret) (?:is )?["'`([]?)(?=[\w.+/=*-]*\d)[\w.+/=*-]{8,}(?<!\.)/gi,
  /(\bapi[ _-]?key (?:is )?["'`])[^\s"'`]+/gi,
  // Keys with a well-known prefix, which providers also print half masked.
  /(^|[^\w-])(?:(?:[sprc]k|gsk|csk|hf|r8|xai|pplx|nvapi|gh[pousr]|github_pat|xox[a-z])[_-]|AIza|A[KS]IA|eyJ|ya29\.)(?![a-z]+_[a-z_]+\b)[\w*.+/=-]{3,}(?<!\.)/g,
  // Any other long random string, except a request's id, which the provider's support asks for.
  /(^|[^A-Za-z0-9+/])(?=[a-z0-9+/]*[A-Z])(?=[A-Za-z+/]*\d)[A-Za-z0-9+/]{40,}=*/g,
  /(^|[^\w+=-])(?!req_)(?=[\w+=-]*?(?=[A-Za-z]{0,9}\d)(?=\d{0,9}[A-Za-z])[A-Za-z0-9]{10})[\w+=-]{20,}/g,
];

// The fields in which an agent, or a provider's response, reports an error.
const ERROR_FIELDS = new Set(["error", "Error", "detail", "message", "Message"]);

/** Returns the start of an error message, without its credentials. */
export function safeError(message: string): string {
  // The message is cut last, because half of a credential may not be recognised.
  let safe = message.slice(0, 3 * MAX_ERROR_CHARS);
  for (const pattern of CREDENTIALS) safe = safe.replace(pattern, "$1[redacted]");
  return [...safe].slice(0, MAX_ERROR_CHARS).join("");
}

/** Returns an agent, a response or a stream's chunks, without the credentials in their error messages. */
export function withSafeErrors(value: unknown, isError = false): unknown {
  if (typeof value === "string") return isError ? safeError(value) : value;
  if (Array.isArray(value)) return value.map((member) => withSafeErrors(member, isError));
  if (!isFields(value)) return value;
  // A `message` that is an object is a reply, as in Ollama's responses.
  const holdsError = (name: string) =>
    isError || (ERROR_FIELDS.has(name) && (name !== "message" || typeof value[name] === "string"));
  const names = Object.keys(value).filter((name) => name === "response" || holdsError(name));
  if (names.length === 0) return value;
  return {
    ...value,
    ...Object.fromEntries(names.map((name) => [name, withSafeErrors(value[name], holdsError(name))])),
  };
}
