/** The backlog: sessions with a round that got a degraded verdict, and which wait to be sent to the service. */

import { RequestError } from "./errors.js";
import { isFields, parse } from "./json.js";
import { ageMs, type Spool, warn } from "./spool.js";
import { segment, type Transport } from "./transport.js";

// The bound of what waits in memory, where there is no spool or it cannot be written.
const MAX_SESSIONS = 1000;
const MAX_CHARACTERS = 64 * 2 ** 20;
// How often successful rounds look for waiting sessions.
const CHECK_MS = 5000;
// One session may be all that a proxy rejects, so a flush goes on to others before it gives up.
const MAX_FAILURES_PER_FLUSH = 3;
// How long a round stays in the spool while the service lacks an earlier one, which another machine may still send.
const GAP_MS = 24 * 3_600_000;
// A wrong key or URL is Saucepan's refusal too, but not of the round, and the operator may correct it.
const REFUSALS_OF_THE_ROUND = [409, 413, 422];

/** The content of a file in the spool. Later releases read these files, so a change needs a new `format`. */
interface Saved {
  format: 1;
  id: string;
  /** Each round's request, in order. */
  bodies: string[];
}

/** A waiting session: the name of its file in the spool, or else its content. */
export type Entry = string | Saved;

export class Backlog {
  readonly #transport: Transport;
  readonly #spool: Spool | undefined;
  readonly #inMemory = new Set<Saved>();
  // Entries that this client failed to send. They go last, so that they hold up no other.
  readonly #failed = new Set<Entry>();
  readonly #unreadable = new Set<string>();
  #flushing: Promise<unknown> = Promise.resolve();
  #nextCheck = 0;

  constructor(transport: Transport, spool: Spool | undefined) {
    this.#transport = transport;
    this.#spool = spool;
  }

  /** Keeps a session's rounds in place of its `earlier` entry. */
  async add(id: string, bodies: string[], earlier: Entry | undefined): Promise<Entry> {
    const saved: Saved = { format: 1, id, bodies };
    const name = await this.#spool?.write(id, JSON.stringify(saved));
    // If the disk has filled since, the earlier file is all that would outlast this process.
    if (earlier && (name || typeof earlier !== "string")) await this.remove(earlier);
    if (!name) this.#keepInMemory(saved);
    this.#nextCheck = 0;
    return name ?? saved;
  }

  async remove(entry: Entry): Promise<void> {
    this.#failed.delete(entry);
    if (typeof entry === "string") await this.#spool?.remove(entry);
    else this.#inMemory.delete(entry);
  }

  /** Forgets a session, and returns once none of its rounds is still on its way. */
  async discard(id: string): Promise<void> {
    for (const entry of await this.#waiting(id)) await this.remove(entry);
    await this.#flushing;
  }

  /** Sends what other objects or processes have left of one session. Throws if the service is unavailable. */
  async sendSession(id: string, deadline: number, signal: AbortSignal | undefined): Promise<void> {
    for (const entry of await this.#waiting(id)) await this.#send(entry, deadline, signal);
  }

  /** Begins a flush in the background, unless one has run lately. Call it after a round has succeeded. */
  flushSoon(): void {
    if (performance.now() < this.#nextCheck) return;
    this.#nextCheck = performance.now() + CHECK_MS;
    this.flush().catch((error) => warn(`waiting sessions could not be sent: ${error}`));
  }

  /** Sends the waiting sessions for as long as the service takes them, and returns how many still wait. */
  flush(): Promise<number> {
    const result = this.#flushing.then(() => this.#flush());
    this.#flushing = result.catch(() => undefined);
    return result;
  }

  async #flush(): Promise<number> {
    const hasFailed = (entry: Entry) => Number(this.#failed.has(entry));
    let [deadline, failures] = [this.#transport.deadline(), 0];
    for (const entry of (await this.#waiting()).sort((a, b) => hasFailed(a) - hasFailed(b))) {
      try {
        await this.#send(entry, deadline);
        deadline = this.#transport.deadline();
      } catch {
        this.#failed.add(entry);
        if (++failures === MAX_FAILURES_PER_FLUSH || performance.now() >= deadline) break;
      }
    }
    return (await this.#waiting()).length;
  }

  async #waiting(id?: string): Promise<Entry[]> {
    const names = (await this.#spool?.names(id)) ?? [];
    const inMemory = [...this.#inMemory].filter((saved) => id === undefined || saved.id === id);
    return [...names.filter((name) => !this.#unreadable.has(name)), ...inMemory];
  }

  /** Posts every round from the first, so that another debate under the same id is refused and never continued. */
  async #send(entry: Entry, deadline: number, signal?: AbortSignal): Promise<void> {
    const saved = typeof entry === "string" ? await this.#read(entry) : entry;
    if (!saved) return;
    const path = `/v1/sessions/${segment(saved.id)}/rounds`;
    try {
      for (const body of saved.bodies) await this.#transport.send(path, { method: "POST", body, deadline, signal });
    } catch (error) {
      if (!(error instanceof RequestError && REFUSALS_OF_THE_ROUND.includes(error.status))) throw error;
      if (error.code === "round_gap" && typeof entry === "string" && ageMs(entry) < GAP_MS) return;
      warn(`session ${saved.id} will not reach the service, which refused it: ${error.message}`);
    }
    await this.remove(entry);
  }

  async #read(name: string): Promise<Saved | undefined> {
    const content = await this.#spool?.read(name);
    if (content === undefined) return undefined;
    const saved = parse(content);
    if (isFields(saved) && saved.format === 1) return saved as unknown as Saved;
    warn(`the file ${name} in the spool is damaged or from a newer client`);
    this.#unreadable.add(name);
    return undefined;
  }

  #keepInMemory(saved: Saved): void {
    let size = 0;
    for (const [index, each] of [...this.#inMemory.add(saved)].reverse().entries()) {
      size += each.bodies.reduce((sum, body) => sum + body.length, 0);
      if (index >= MAX_SESSIONS || size > MAX_CHARACTERS) {
        warn(`the backlog is full, so session ${each.id} is dropped`);
        void this.remove(each);
      }
    }
  }
}
