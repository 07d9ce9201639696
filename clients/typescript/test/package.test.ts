import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { PACKAGE, ROOT, startService } from "./service.js";

test("the packed file installs into an empty project, where the manual's debate compiles and runs", async (t) => {
  const service = await startService();
  t.after(service.stop);
  const cwd = mkdtempSync(join(tmpdir(), "saucepan-project-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (command: string, ...options: string[]) => promisify(execFile)(command, options, { cwd });

  // The package is built already, and other tests are reading it.
  await run("npm", "pack", "--ignore-scripts", PACKAGE);
  const [packed = ""] = readdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  await run("npm", "install", "--offline", "--no-audit", `./${packed}`);
  const installed = readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["saucepan-client"]);

  const manual = readFileSync(join(ROOT, "docs/typescript.md"), "utf8");
  const examples = [...manual.matchAll(/^```ts\n(.*?)^```/gms)].map((match) => match[1]);
  writeFileSync(join(cwd, "debate.ts"), examples.join("\n").replaceAll("http://127.0.0.1:8000", service.url));
  const compiler = join(PACKAGE, "node_modules/typescript/bin/tsc");
  await run(process.execPath, compiler, "--strict", "--module", "nodenext", "--target", "es2022", "debate.ts");
  const { stdout } = await run(process.execPath, "debate.js");
  assert.equal(stdout, "1 continue 68\n2 stop 68\na,b stop\nstop B\nq-18 session.decided\n");
});
