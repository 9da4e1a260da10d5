import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const COMMAND = fileURLToPath(new URL("../../dist/agentbeacon.cjs", import.meta.url));

/** A folder that is gone when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "agentbeacon-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/**
 * Starts the built command, with a cleared environment and a scratch HOME, and kills it when the test ends.
 * `stdout` and `stderr` grow as it prints. `before` goes in front of node, such as `["prlimit", "--fsize=1000"]`.
 */
export function startCli(args, { env = {}, cwd = undefined, before = [] } = {}) {
  const [program, ...words] = [...before, process.execPath, COMMAND, ...args];
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const child = spawn(program, words, { cwd, env: { PATH, HOME: env.HOME ?? scratchFolder(), ...env } });
  const ended = once(child, "close").then(([code, signal]) => ({
    code,
    signal,
    stdout: running.stdout,
    stderr: running.stderr,
  }));
  const running = { child, ended, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      running[name] += text;
    });
  }
  onTestFinished(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  });
  return running;
}

/** Runs the built command to its end: `{ code, signal, stdout, stderr }`. */
export function cli(args, { input = "", ...options } = {}) {
  const { child, ended } = startCli(args, options);
  child.stdin.on("error", () => child.stdin.destroy()).end(input);
  return ended;
}
