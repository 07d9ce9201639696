/**
 * The spool: a private folder of sessions that wait to be sent, which outlasts the process that wrote them.
 *
 * Processes share it without locks. A file appears whole, by a rename, and never changes. It is removed only once the
 * service has its rounds, and if two processes send the same round, the service stores it once.
 */

import type * as Crypto from "node:crypto";
import type * as Files from "node:fs/promises";
import type * as System from "node:os";
import type * as Paths from "node:path";

const MAX_FILES = 10_000;
const MAX_BYTES = 256 * 2 ** 20;
// A file that is still partial after this long was left by a process that was killed.
const WRITE_MS = 3_600_000;

// Names sort by time. The Python client names its files alike, so the bound holds for both together.
const NAME = /^\d{16}-\w{24}-\w{24}-(\d+)-\w{8}\.(?:json|part)$/;

/** The files of one `account`, which is a service's URL with a key. No method throws for the disk's sake. */
export class Spool {
  readonly #files = builtin<typeof Files>("fs/promises");
  readonly #paths = builtin<typeof Paths>("path");
  readonly #folder: string;
  readonly #account: () => string;
  #isFailing = false;

  /** Returns undefined where there are no files, as in a browser, and for a user with no home folder. */
  static open(folder: string | undefined, account: () => string): Spool | undefined {
    try {
      return new Spool(folder ?? userFolder(), account);
    } catch {
      return undefined;
    }
  }

  private constructor(folder: string, account: () => string) {
    this.#folder = this.#paths.resolve(folder);
    // The Python client's files may hold replies that must be reduced first, so each client sends only its own.
    this.#account = () => digest(`typescript ${account()}`);
  }

  /** Stores a session, and returns the new file's name, or undefined if it was not stored. */
  async write(id: string, content: string): Promise<string | undefined> {
    const bytes = new TextEncoder().encode(content);
    const time = String(Math.floor((performance.timeOrigin + performance.now()) * 1000)).padStart(16, "0");
    const stem = `${time}-${this.#account()}-${digest(id)}-${bytes.length}-${crypto.randomUUID().slice(0, 8)}`;
    try {
      if (bytes.length > MAX_BYTES) throw new Error(`session ${id} is larger than the whole spool`);
      await this.#files.mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await this.#files.writeFile(this.#path(`${stem}.part`), bytes, { flag: "wx", mode: 0o600, flush: true });
      await this.#files.rename(this.#path(`${stem}.part`), this.#path(`${stem}.json`));
    } catch (error) {
      await this.remove(`${stem}.part`);
      if (!this.#isFailing) warn(`undelivered sessions wait in memory only, as the spool cannot be written: ${error}`);
      this.#isFailing = true;
      return undefined;
    }
    this.#isFailing = false;
    await this.#enforceBound();
    return `${stem}.json`;
  }

  /** Returns the names of this account's files, oldest first. With `id`, returns only that session's. */
  async names(id?: string): Promise<string[]> {
    const all = await this.#allNames();
    for (const name of all) {
      if (name.endsWith(".part") && ageMs(name) > WRITE_MS) await this.remove(name);
    }
    const wanted = `-${this.#account()}-${id === undefined ? "" : digest(id)}`;
    return all.filter((name) => name.includes(wanted) && name.endsWith(".json"));
  }

  async read(name: string): Promise<string | undefined> {
    return this.#files.readFile(this.#path(name), "utf8").catch(() => undefined);
  }

  async remove(name: string): Promise<void> {
    await this.#files.unlink(this.#path(name)).catch(() => undefined);
  }

  #path(name: string): string {
    return this.#paths.join(this.#folder, name);
  }

  /** Returns every account's files, oldest first. A user's folder may hold other files too. */
  async #allNames(): Promise<string[]> {
    const names = await this.#files.readdir(this.#folder).catch(() => []);
    return names.filter((name) => NAME.test(name)).sort();
  }

  async #enforceBound(): Promise<void> {
    let size = 0;
    for (const [index, name] of (await this.#allNames()).reverse().entries()) {
      size += Number(NAME.exec(name)?.[1]);
      if (index >= MAX_FILES || size > MAX_BYTES) {
        warn(`the spool in ${this.#folder} is full, so its oldest session is dropped`);
        await this.remove(name);
      }
    }
  }
}

/** Returns how long ago the file with this name was written. */
export function ageMs(name: string): number {
  return Date.now() - Number.parseInt(name, 10) / 1000;
}

export function warn(message: string): void {
  console.warn(`saucepan: ${message}`);
}

/** Returns the folder that the Python client uses too. */
function userFolder(): string {
  const { join } = builtin<typeof Paths>("path");
  const home = () => builtin<typeof System>("os").homedir();
  if (process.platform === "win32") return join(process.env.LOCALAPPDATA || join(home(), "AppData/Local"), "saucepan");
  const usual = process.platform === "darwin" ? "Library/Application Support" : ".local/state";
  return join(process.env.XDG_STATE_HOME || join(home(), usual), "saucepan");
}

function digest(text: string): string {
  return builtin<typeof Crypto>("crypto").createHash("sha256").update(text).digest("hex").slice(0, 24);
}

/** Returns one of Node's modules. An import would break bundles for runtimes that lack them. */
function builtin<Module>(name: string): Module {
  return process.getBuiltinModule(name) as Module;
}
