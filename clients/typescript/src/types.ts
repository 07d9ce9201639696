/** The API's types under plain names. `schema.ts` is generated from openapi.yaml. */

import type { components } from "./schema.js";

type Schemas = components["schemas"];

// A reply always has the fields that have a default.
export type Verdict = Required<Schemas["Verdict"]>;
export type GateVerdict = Required<Schemas["GateVerdict"]>;
export type SessionView = Required<Schemas["SessionView"]>;
export type Waiting = Schemas["Waiting"];
export type FeedEvent = Schemas["FeedEvent"];
export type EventPage = Schemas["EventPage"];
export type NextStep = Schemas["NextStep"];
export type PlanView = Required<Schemas["PlanView"]>;
export type Problem = Schemas["Problem"];
export type Profile = Schemas["Profile"];
export type ProfileChanges = { [Name in keyof Profile]?: Profile[Name] | null };
export type PromiseView = Required<Schemas["PromiseView"]>;
export type Report = Required<Schemas["Report"]>;
export type Settings = Schemas["SessionOptions"];
export type SessionSettings = Schemas["SessionSettings"];

export type Answer = string | number | boolean | object | null;

export type Outcome = Omit<Schemas["OutcomeInput"], "gold" | "answer" | "also_right"> & {
  gold?: Answer;
  answer?: Answer;
  also_right?: Answer[];
};

/** One agent's fields. They take `object` so that an SDK's own types fit. */
export type Agent = Omit<Schemas["AgentInput"], "response" | "logprobs" | "answer"> & {
  response?: object | null;
  logprobs?: object | null;
  answer?: Answer;
};

/**
 * What an agent said: a provider's response, the array of a stream's chunks, an `Agent`, the reply's text, a number,
 * an error, nothing, or a result of `Promise.allSettled`.
 */
export type Reply = Agent | object | string | number | null | undefined;
