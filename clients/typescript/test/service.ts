/** The real service, and a proxy in front of it that can fail. Both are on loopback. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = join(PACKAGE, "../..");

// This keeps the clients' spool out of the user's own folder.
export const STATE = mkdtempSync(join(tmpdir(), "saucepan-state-"));
process.env.XDG_STATE_HOME = STATE;
process.on("exit", () => rmSync(STATE, { recursive: true }));

export interface Running {
  url: string;
  stop(): Promise<void>;
}

export async function startService(variables: Record<string, string> = {}): Promise<Running> {
  const probe = await listen(() => undefined);
  await probe.stop();
  const folder = mkdtempSync(join(tmpdir(), "saucepan-"));
  const command = ["-m", "saucepan", "serve", "--port", new URL(probe.url).port, "--store", `sqlite:///${folder}/s.db`];
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SAUCEPAN|OTEL)_/.test(name));
  const env = { ...Object.fromEntries(inherited), ...variables };
  const child = spawn(process.env.PYTHON ?? join(ROOT, ".venv/bin/python"), command, { env, stdio: "ignore" });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true });
  };
  for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
    if ((await fetch(`${probe.url}/readyz`).catch(() => undefined))?.ok) return { url: probe.url, stop };
    await setTimeout(100);
  }
  await stop();
  throw new Error("the service did not start");
}

export type Fault = (response: ServerResponse, forward: () => Promise<Response>) => unknown;

export interface Proxy extends Running {
  /** Each request takes the next fault. With none left it is forwarded, unless `always` is set. */
  faults: Fault[];
  always?: Fault;
  requests: { method?: string; path?: string; authorization?: string; body: string }[];
}

export async function startProxy(target: string): Promise<Proxy> {
  const server = await listen(async (request, response) => {
    const body = (await buffer(request)).toString();
    proxy.requests.push({
      method: request.method,
      path: request.url,
      authorization: request.headers.authorization,
      body,
    });
    const headers = { "Content-Type": "application/json" };
    const forward = () => fetch(target + request.url, { method: request.method, headers, body: body || undefined });
    const fault = proxy.faults.shift() ?? proxy.always;
    if (fault) return fault(response, forward);
    const reply = await forward();
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  const proxy: Proxy = { ...server, faults: [], requests: [] };
  return proxy;
}

async function listen(handle: (request: IncomingMessage, response: ServerResponse) => unknown): Promise<Running> {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}

export function votes(answers: string) {
  return [...answers].map((answer) => ({ answer, entropy: 0.2 }));
}
