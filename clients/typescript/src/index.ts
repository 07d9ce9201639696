export { Client, type ClientOptions, type EventOptions, type Events, type ReportOptions } from "./client.js";
export type { Measure } from "./entropy.js";
export { RequestError, SaucepanError, UnavailableError } from "./errors.js";
export { entropies } from "./reduce.js";
export type { components, paths } from "./schema.js";
export { type AgentOptions, type GateOptions, isVerdict, type RoundOptions, type Session } from "./session.js";
export type * from "./types.js";
