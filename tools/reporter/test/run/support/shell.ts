import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { COMMAND, scratchFolder } from "../../../../../test/support/cli.ts";
import { sendSignal } from "../../../src/run/signals.ts";
import { killCouriers } from "../../support/workstation.ts";

export const RECORDINGS = fileURLToPath(new URL("../recordings/", import.meta.url));

/** Bash on a work machine, in a scratch folder, with `agentbeacon` on its PATH. Without `env` it has no gateway. */
export function workShell(env = {}) {
  const [trash, folder] = [scratchFolder(), scratchFolder()];
  onTestFinished(() => {
    killCouriers(join(folder, ".agentbeacon"));
    // In one step, since a courier that is still starting would write into a folder that is half deleted.
    renameSync(folder, join(trash, "home"));
  });
  symlinkSync(COMMAND, join(folder, "agentbeacon"));
  const PATH = `${folder}:${dirname(process.execPath)}:/usr/bin:/bin`;
  const whole = { PATH, HOME: folder, SHELL: "/bin/bash", RECORDINGS, ...env };

  /** In a session of its own, and so with no terminal, unless it is given a new one. */
  function start(script, { terminal = false } = {}) {
    const [program, ...words] = terminal ? ["script", "-qefc", script, "/dev/null"] : ["bash", "-c", script];
    const child = spawn(program, words, { cwd: folder, env: whole, detached: true });
    const ended = once(child, "close").then(([code, signal]) => ({ ...running.printed, code, signal }));
    const running = { child, ended, printed: { stdout: "", stderr: "" } };
    child.stdout.on("data", (chunk) => (running.printed.stdout += chunk));
    child.stderr.on("data", (chunk) => (running.printed.stderr += chunk));
    onTestFinished(() => void (child.exitCode === null && sendSignal(-child.pid, "SIGKILL")));
    return running;
  }

  return {
    folder,
    env: whole,
    start,
    run: (script, options) => start(script, options).ended,
    /** A file in the folder, or undefined. */
    read: (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined),
  };
}

/** A line of shell that runs a hook as a headless Claude Code would. */
export function hook(event, fields = {}) {
  const payload = JSON.stringify({ hook_event_name: event, session_id: "own-id", cwd: "/home/dev/shop", ...fields });
  return `echo '${payload}' | CLAUDE_CODE_SESSION_ATTENDED=0 CLAUDE_PID=$$ agentbeacon hook claude-code`;
}

/** A line of shell that writes an executable script. */
export const scriptFile = (name, ...lines) =>
  `cat > ${name} <<'END'\n#!/bin/bash\n${lines.join("\n")}\nEND\nchmod +x ${name}\n`;

/** A line of shell that waits for a file. */
export const until = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;
