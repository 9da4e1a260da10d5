import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";

/** What the system is to keep running. */
export interface Job {
  command: string[];
  home: string;
  /** Apart from AGENTBEACON_HOME. */
  variables: Record<string, string>;
}

/** The system's own program that keeps a user's processes running: systemd or launchd. */
export interface Supervisor {
  /** The unit or the property list. */
  file: string;
  /** The command that shows the gateway's log. */
  logCommand(home: string): string;
  describe(job: Job): string;
  /** The text by which a file from `describe` names its home folder. */
  homeEntry(home: string): string;
  /** Throws a UserError unless it can run a service for this user. */
  require(): void;
  isRunning(): boolean;
  /** Starts what the file describes, now and from now on. */
  start(): void;
  /** Stops it, now and from now on. */
  stop(): Promise<void>;
  /** Call it once the file is deleted. */
  forget(): void;
  /** Asks the system to run it while the person is logged out. `fault` tells whether it does. */
  outlastLogout(): void;
  /** Why it would not come back by itself, and what to do. Null if it would. */
  fault(): string | null;
  /** When it runs, if there is no fault. */
  runs: string;
}

const ANSWER_WITHIN_MS = 60_000;

/** Runs a program to its end. `said` is its output, or why it failed. */
export function ask(env: Environment, program: string, ...args: string[]): { ok: boolean; said: string } {
  const options = { env, encoding: "utf8", timeout: ANSWER_WITHIN_MS } as const;
  const { status, error, stdout, stderr } = spawnSync(program, args, options);
  if (error) return { ok: false, said: codeOf(error) === "ENOENT" ? `there is no ${program}` : error.message };
  return { ok: status === 0, said: (status === 0 ? stdout : stderr || stdout).trim() };
}

/** As `ask`, but a failure is a UserError. */
export function demand(env: Environment, program: string, ...args: string[]): void {
  const { ok, said } = ask(env, program, ...args);
  if (!ok) throw new UserError(`\`${[program, ...args].join(" ")}\` failed: ${said}`);
}

/** Asks again and again, for as long as a gateway may take to start or stop on a small machine. */
export async function comesTrue(condition: () => boolean | Promise<boolean>): Promise<boolean> {
  for (const until = performance.now() + ANSWER_WITHIN_MS; performance.now() < until; await sleep(200)) {
    if (await condition()) return true;
  }
  return false;
}
