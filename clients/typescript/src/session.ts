import { toAgent } from "./agents.js";
import type { Backlog, Entry } from "./backlog.js";
import { degradedVerdict } from "./degraded.js";
import { RequestError, UnavailableError } from "./errors.js";
import { finiteCopy } from "./json.js";
import { reducer } from "./reduce.js";
import { type Request, segment, sleep, type Transport } from "./transport.js";
import type {
  Agent,
  Answer,
  GateVerdict,
  NextStep,
  Outcome,
  Problem,
  Profile,
  Reply,
  SessionSettings,
  SessionView,
  Settings,
  Verdict,
  Waiting,
} from "./types.js";

export interface SessionBehaviour {
  /** Compute entropies locally where the response's shape allows it. The default is true. */
  reduce?: boolean;
  /** What `addRound` does when the service is unavailable: return a degraded verdict (the default), or throw. */
  onUnavailable?: "degrade" | "throw";
}

export interface Abortable {
  signal?: AbortSignal;
}

export interface RoundOptions extends Abortable {
  /** Rounds number themselves. Name one to repeat it, or to carry on a session that another process began. */
  round?: number;
  /** No more rounds will be run, so the advice is `stop` or `escalate`. */
  final?: boolean;
}

export interface AgentOptions extends RoundOptions {
  round: number;
  /** How many agents this round has. The default is the setting `team_size`, or the length of a panel's `ask`. */
  expected?: number;
}

export interface GateOptions extends Abortable {
  /** The gate fails unless this is the leading answer. */
  answer?: Answer;
  min_support?: number;
  min_confidence?: number;
  min_probability?: number;
}

type Limits = Pick<Request, "deadline" | "signal">;
type Effective = Pick<Settings, "top_k" | "max_rounds">;

const DEFAULT_MAX_ROUNDS = 3;
export const LONGEST_POLL_SECONDS = 30;
// A worker that is shutting down replies to a wait at once.
export const PAUSE_BETWEEN_POLLS_MS = 100;

const OTHER_QUESTION: Problem = {
  type: "about:blank",
  title: "Conflict",
  status: 409,
  code: "settings_conflict",
  detail: "settings.question differs from that of the session with this id; use a new session id",
  pointer: "/settings/question",
};

/** One debate or panel. Get it from `Client.session`. */
export class Session {
  readonly id: string;
  readonly #transport: Transport;
  readonly #backlog: Backlog;
  readonly #path: string;
  readonly #settings: Settings;
  readonly #behaviour: SessionBehaviour;
  readonly #isNew: boolean;
  // Every round's body, to send again if the service has missed or lost it.
  readonly #bodies = new Map<number, string>();
  #effective: Effective | undefined;
  // A panel's members, those that this object has posted, and whom the latest verdict asks for.
  #panel: string[] | null;
  readonly #posted = new Set<string>();
  #ask: string[] | null | undefined;
  // The version of the profile that chose a panel's first members, and so must judge them.
  #profileVersion: number | undefined;
  #lastRound = 0;
  // This session in the backlog, while the service lacks its latest round.
  #waiting: Entry | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    transport: Transport,
    backlog: Backlog,
    id: string | undefined,
    settings: Settings,
    behaviour: SessionBehaviour,
  ) {
    this.id = id ?? crypto.randomUUID();
    this.#isNew = id === undefined;
    this.#transport = transport;
    this.#backlog = backlog;
    this.#path = `/v1/sessions/${segment(this.id)}`;
    this.#settings = finiteCopy(settings);
    this.#behaviour = behaviour;
    this.#panel = this.#settings.agents ?? null;
  }

  /**
   * Returns the members of a panel to call next: none once it is done, and null in a debate. A panel that began
   * elsewhere is resumed.
   */
  async ask({ signal }: Abortable = {}): Promise<string[] | null> {
    return this.#inTurn(async () => {
      if (this.#ask === undefined) this.#ask = await this.#fetchAsk(signal);
      return this.#ask;
    });
  }

  /**
   * Adds what the agents said in one round, and returns the advice. A panel's replies may be keyed by name. Calls are
   * applied in the order they are made.
   */
  async addRound(
    replies: readonly Reply[] | Readonly<Record<string, Reply>>,
    options: RoundOptions = {},
  ): Promise<Verdict> {
    if (!Array.isArray(replies) && !this.#panel)
      throw new TypeError("addRound takes an array with one reply for each agent, or replies by name after ask()");
    const agents = Array.isArray(replies)
      ? replies.map(toAgent)
      : Object.entries(replies).map(([agent, reply]) => ({ ...toAgent(reply), agent }));
    return this.#inTurn(() => this.#addRound(agents, options));
  }

  /** Sends the rounds that the service missed, and returns its verdict on the last. */
  async sync({ signal }: Abortable = {}): Promise<Verdict> {
    return this.#inTurn(async () => {
      await orMissing(this.#checkQuestion(signal));
      const body = this.#bodies.get(this.#lastRound);
      if (body === undefined) throw new TypeError("there is no round to send; add one first");
      return this.#post(this.#lastRound, body, { signal, deadline: this.#transport.deadline() });
    });
  }

  /** Adds one agent. Returns the verdict if that completes the round, and otherwise what the round waits for. */
  async addAgent(name: string, reply: Reply, options: AgentOptions): Promise<Verdict | Waiting> {
    const path = `${this.#path}/rounds/${options.round}/agents/${segment(name)}`;
    const limits = { signal: options.signal, deadline: this.#transport.deadline() };
    const whole = toAgent(reply);
    this.#ask = undefined;
    await this.#catchUp(options.signal);
    const reduced = await this.#reduce([whole], limits);
    // The service refuses a response with several choices here, and says why.
    const agent = reduced.length === 1 ? reduced[0] : whole;
    const body = { ...agent, expected: options.expected, final: options.final, settings: this.#settings };
    return this.#transport.send(path, { method: "PUT", body: JSON.stringify(body), ...limits });
  }

  /** Returns a round's verdict as soon as it closes. The round need not have begun, so bound the wait by `signal`. */
  async wait(round: number, { signal }: Abortable = {}): Promise<Verdict> {
    await orMissing(this.#checkQuestion(signal));
    for (;;) {
      const deadline = this.#transport.deadline(LONGEST_POLL_SECONDS * 1000);
      const request = { query: { wait: LONGEST_POLL_SECONDS }, deadline, signal };
      const reply = await orMissing(this.#transport.send<Verdict | Waiting>(`${this.#path}/rounds/${round}`, request));
      if (reply && isVerdict(reply)) {
        // Another process may have begun the session during the wait.
        await this.#checkQuestion(signal);
        this.#ask = undefined;
        return reply;
      }
      await sleep(PAUSE_BETWEEN_POLLS_MS, signal);
    }
  }

  /** Returns the latest verdict with the session's details, or what the first round waits for while it is open. */
  async get({ signal }: Abortable = {}): Promise<SessionView | Waiting> {
    await this.#catchUp(signal);
    await this.#checkQuestion(signal);
    return this.#transport.send(this.#path, { signal });
  }

  /** Applies the gate to the latest round, with these minimums in place of the session's. */
  async gate({ signal, answer, ...minimums }: GateOptions = {}): Promise<GateVerdict> {
    await this.#catchUp(signal);
    await this.#checkQuestion(signal);
    // A null answer is sent too: leaving it out would let the gate pass for any answer.
    const asText = typeof answer === "string" || answer === undefined ? answer : JSON.stringify(answer);
    return this.#transport.send(`${this.#path}/gate`, { query: { ...minimums, answer: asText }, signal });
  }

  /** Records the right answer as `gold`, or whether one `answer` was `correct`. */
  async setOutcome(outcome: Outcome, { signal }: Abortable = {}): Promise<SessionView> {
    const body = JSON.stringify(finiteCopy(outcome));
    await this.#catchUp(signal);
    await this.#checkQuestion(signal);
    return this.#transport.send(`${this.#path}/outcome`, { method: "PUT", body, signal });
  }

  async withdrawOutcome({ signal }: Abortable = {}): Promise<SessionView> {
    await this.#checkQuestion(signal);
    return this.#transport.send(`${this.#path}/outcome`, { method: "DELETE", signal });
  }

  /** Deletes the session. It is no error if there is none, since a retry cannot tell. */
  async delete({ signal }: Abortable = {}): Promise<void> {
    await orMissing(this.#checkQuestion(signal));
    await this.#backlog.discard(this.id);
    this.#waiting = undefined;
    await orMissing(this.#transport.send(this.#path, { method: "DELETE", signal }));
  }

  async #fetchAsk(signal: AbortSignal | undefined): Promise<string[] | null> {
    const request: Request = { method: "POST", body: JSON.stringify({ settings: this.#settings }), signal };
    try {
      await this.#sendOthersRounds({ signal });
      const step = await this.#transport.send<NextStep>(`${this.#path}/ask`, request);
      this.#panel = step.agents;
      if (step.ask) [this.#lastRound, this.#profileVersion] = [step.round - 1, step.profile_version];
      return step.ask;
    } catch (error) {
      const mayDegrade = error instanceof UnavailableError && this.#behaviour.onUnavailable !== "throw";
      if (!mayDegrade || !this.#panel || this.#lastRound > 0) throw error;
      return this.#panel;
    }
  }

  async #addRound(agents: Agent[], { round = this.#lastRound + 1, final, signal }: RoundOptions): Promise<Verdict> {
    const limits = { signal, deadline: this.#transport.deadline() };
    const settings = { profile_version: this.#profileVersion, ...this.#settings };
    const bodyOf = (sent: Agent[]) => JSON.stringify({ round, final, settings, agents: sent });
    this.#ask = undefined;
    let body: string | undefined;
    try {
      if (round > 1 && !this.#waiting) await this.#sendOthersRounds(limits);
      body = bodyOf(await this.#reduce(agents, limits));
      const verdict = await this.#post(round, body, limits);
      this.#keep(round, body, agents);
      this.#ask = verdict.ask;
      this.#backlog.flushSoon();
      return verdict;
    } catch (error) {
      if (!(error instanceof UnavailableError) || this.#behaviour.onUnavailable === "throw") throw error;
      // An earlier body for this round may be stored already, so it stays.
      this.#keep(round, this.#bodies.get(round) ?? body ?? bodyOf(agents), agents);
      const bodies = [...this.#bodies].sort(([a], [b]) => a - b).map(([, each]) => each);
      this.#waiting = await this.#backlog.add(this.id, bodies, this.#waiting);
      const maxRounds = this.#settings.max_rounds ?? this.#effective?.max_rounds ?? DEFAULT_MAX_ROUNDS;
      // Only an object that has posted every round knows who is left.
      const unasked = this.#panel?.filter((name) => this.#bodies.size >= round && !this.#posted.has(name)) ?? null;
      const verdict = degradedVerdict(this.id, round, final === true || round >= maxRounds, unasked, error.message);
      this.#ask = verdict.ask;
      return verdict;
    }
  }

  /** Posts a round, after any earlier ones that the service lacks. */
  async #post(round: number, body: string, limits: Limits): Promise<Verdict> {
    const send = (each: string) =>
      this.#transport.send<Verdict>(`${this.#path}/rounds`, { method: "POST", body: each, ...limits });
    const verdict = await send(body).catch(async (error: unknown) => {
      const first = error instanceof RequestError && error.code === "round_gap" && error.problem.expected_round;
      if (!first) throw error;
      for (let missing = first; missing < round; missing++) {
        const earlier = this.#bodies.get(missing);
        if (earlier === undefined) throw error;
        await send(earlier);
      }
      return send(body);
    });
    if (this.#waiting && round >= this.#lastRound) {
      await this.#backlog.remove(this.#waiting);
      this.#waiting = undefined;
    }
    return verdict;
  }

  /** Makes sure that the service has the latest round, so that it does not answer about an earlier one. */
  async #catchUp(signal: AbortSignal | undefined): Promise<void> {
    await this.#queue;
    if (this.#waiting) await this.sync({ signal });
    else await this.#sendOthersRounds({ signal });
  }

  /** Sends the rounds of this session that another object or process left undelivered. */
  async #sendOthersRounds({ deadline = this.#transport.deadline(), signal }: Limits): Promise<void> {
    if (!this.#isNew) await this.#backlog.sendSession(this.id, deadline, signal);
  }

  /** Throws a conflict if the stored session has another question. Only rounds and agents carry the settings. */
  async #checkQuestion(signal: AbortSignal | undefined): Promise<void> {
    if (this.#settings.question == null) return;
    const stored = await this.#transport.send<SessionSettings>(`${this.#path}/settings`, { signal });
    if (stored.settings.question !== this.#settings.question) throw new RequestError(OTHER_QUESTION);
  }

  #keep(round: number, body: string, agents: Agent[]): void {
    for (const { agent } of agents) this.#posted.add(String(agent));
    this.#bodies.set(round, body);
    this.#lastRound = Math.max(this.#lastRound, round);
  }

  async #reduce(agents: Agent[], limits: Limits): Promise<Agent[]> {
    const reducers = this.#behaviour.reduce === false ? [] : agents.map(reducer);
    if (!reducers.some(Boolean)) return agents;
    this.#effective ??= await this.#fetchSettings(limits);
    const topK = this.#effective.top_k ?? null;
    return agents.flatMap((agent, index) => reducers[index]?.(topK) ?? [agent]);
  }

  /** Returns the stored session's settings, or else those that it will get. */
  async #fetchSettings(limits: Limits): Promise<Effective> {
    if (!this.#isNew || this.#lastRound > 0) {
      const stored = await orMissing(this.#transport.send<SessionSettings>(`${this.#path}/settings`, limits));
      if (stored) return stored.settings;
    }
    const { profile, profile_version = this.#profileVersion } = this.#settings;
    const request = { query: { version: profile_version || undefined }, ...limits };
    const found = await orMissing(
      this.#transport.send<Profile>(`/v1/profiles/${segment(profile ?? "default")}`, request),
    );
    return { ...found, ...this.#settings };
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}

/** Returns whether the service replied with a verdict, and not with a round that is still open. */
export function isVerdict<T extends Verdict>(reply: T | Waiting): reply is T {
  return "action" in reply;
}

async function orMissing<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof RequestError && error.status === 404) return undefined;
    throw error;
  }
}
