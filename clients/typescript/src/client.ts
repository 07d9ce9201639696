import { Backlog } from "./backlog.js";
import {
  type Abortable,
  LONGEST_POLL_SECONDS,
  PAUSE_BETWEEN_POLLS_MS,
  Session,
  type SessionBehaviour,
} from "./session.js";
import { Spool } from "./spool.js";
import { segment, sleep, Transport, type TransportOptions } from "./transport.js";
import type {
  EventPage,
  FeedEvent,
  PlanView,
  Profile,
  ProfileChanges,
  PromiseView,
  Report,
  Settings,
} from "./types.js";

export interface ClientOptions extends TransportOptions, SessionBehaviour {
  /** The folder in which undelivered sessions outlast this process, by default one of the user's. Null turns it off. */
  spool?: string | null;
}

export interface EventOptions extends Abortable {
  /** Where to resume. The default is the oldest event that is kept. */
  cursor?: string;
  /** Wait for new events, which is the default. If false, the iteration ends at the newest. */
  follow?: boolean;
}

export interface ReportOptions extends Abortable {
  /** The first and the last day in UTC, such as "2026-03-01". The default is the last seven days. */
  since?: string;
  until?: string;
  segment?: string;
}

export class Client {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #backlog: Backlog;

  constructor(url = "http://127.0.0.1:8000", options: ClientOptions = {}) {
    this.#transport = new Transport(url, options);
    this.#options = options;
    const spool = options.spool === null ? undefined : Spool.open(options.spool, () => this.#transport.account());
    this.#backlog = new Backlog(this.#transport, spool);
  }

  /** Returns the handle of a debate or a panel, without a request. The default id is random. */
  session(id?: string, settings: Settings = {}): Session {
    return new Session(this.#transport, this.#backlog, id, settings, this.#options);
  }

  /** Sends the sessions that an outage left undelivered, and returns how many still wait. */
  async flush(): Promise<number> {
    return this.#backlog.flush();
  }

  events(options: EventOptions = {}): Events {
    return new Events(this.#transport, options);
  }

  async getProfile(name: string, { version, signal }: Abortable & { version?: number } = {}): Promise<Profile> {
    return this.#transport.send(`/v1/profiles/${segment(name)}`, { query: { version }, signal });
  }

  /** Adds a version of a profile, which inherits nothing from the last. */
  async putProfile(name: string, profile: Profile, { signal }: Abortable = {}): Promise<Profile> {
    return this.#transport.send(`/v1/profiles/${segment(name)}`, {
      method: "PUT",
      body: JSON.stringify(profile),
      signal,
    });
  }

  /**
   * Adds a version that is the latest with these changes. Null returns a setting to its default. With `ifVersion`, it
   * throws unless that is the latest version.
   */
  async updateProfile(
    name: string,
    changes: ProfileChanges,
    { ifVersion, signal }: Abortable & { ifVersion?: number } = {},
  ): Promise<Profile> {
    const headers = ifVersion === undefined ? undefined : { "If-Match": `"${ifVersion}"` };
    const body = JSON.stringify(changes);
    return this.#transport.send(`/v1/profiles/${segment(name)}`, { method: "PATCH", body, headers, signal });
  }

  /** Returns the steps in which a profile asks its panel. */
  async getPlan(name: string, { signal }: Abortable = {}): Promise<PlanView> {
    return this.#transport.send(`/v1/profiles/${segment(name)}/plan`, { signal });
  }

  async getPromise(name: string, { signal }: Abortable = {}): Promise<PromiseView> {
    return this.#transport.send(`/v1/profiles/${segment(name)}/promise`, { signal });
  }

  /** Returns what a profile accepted, escalated, spent and saved. */
  async report(name: string, { signal, ...query }: ReportOptions = {}): Promise<Report> {
    return this.#transport.send(`/v1/profiles/${segment(name)}/report`, { query, signal });
  }
}

/** The tenant's feed. If an iteration throws or is left early, another one resumes at the next event. */
export class Events implements AsyncIterable<FeedEvent> {
  readonly #transport: Transport;
  readonly #options: EventOptions;
  #cursor: string | undefined;
  #page: EventPage | undefined;

  constructor(transport: Transport, options: EventOptions) {
    this.#transport = transport;
    this.#options = options;
    this.#cursor = options.cursor;
  }

  /** Save this to resume in another process. It moves when a page has been handled, so some events may repeat. */
  get cursor(): string | undefined {
    return this.#cursor;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<FeedEvent> {
    const { follow = true, signal } = this.#options;
    const wait = follow ? LONGEST_POLL_SECONDS : 0;
    for (;;) {
      const request = {
        query: { cursor: this.#cursor, wait },
        deadline: this.#transport.deadline(wait * 1000),
        signal,
      };
      const isResumed = this.#page !== undefined;
      this.#page ??= await this.#transport.send<EventPage>("/v1/events", request);
      const { events, next } = this.#page;
      const isEmpty = !isResumed && events.length === 0;
      for (let event = events.shift(); event; event = events.shift()) yield event;
      this.#cursor = next;
      this.#page = undefined;
      if (isEmpty && !follow) return;
      if (isEmpty) await sleep(PAUSE_BETWEEN_POLLS_MS, signal);
    }
  }
}
