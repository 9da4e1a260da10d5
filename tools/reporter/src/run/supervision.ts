import { chmodSync, existsSync, statSync } from "node:fs";
import { codeOf, encodePart, type Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { readJson, readJsonLines } from "#files";
import { type ProcessId, processes } from "../os/processes.ts";
import { pathOf } from "../paths.ts";

/** The file that `run` and `acp` name in `AGENTBEACON_RUN`, for the hooks and the status tool beneath them. */
export interface Supervision {
  agent: string;
  /** Everything beneath is reported as this session. */
  sessionId: string;
  /** Each observation is also appended to this file, as a line of JSON. */
  journal?: string;
  /** The supervisor's own. */
  pid?: number;
  /** The run is not reported. What is said beneath it goes only to the journal, for its exit code. */
  ignored?: boolean;
  /** The supervisor's spool, which all beneath it use too, whatever their environment. */
  spoolFolder?: string;
  /**
   * Files that a hook marks when it cannot write to the journal or the spool. There are two, which may be on different
   * disks.
   */
  flags?: string[];
  /**
   * Set by `acp` to the ids of the sessions that it sees. It sees more than hooks do, so they report nothing. A
   * declaration keeps its session if that is one of these, and otherwise goes to `sessionId`.
   */
  tapped?: string[];
  /** With `run --ask`: until when its dialogs wait for an answer. */
  asksUntil?: number;
  /** Set once the supervisor is done. A daemon that was started under it keeps the variable for good. */
  endedAt?: number;
}

export function runFileOf(home: string, { pid, started }: ProcessId): string {
  return pathOf(home, "runs", `${pid}-${encodePart(started)}.json`);
}

/** The file of the nearest supervisor above a process. Codex gives its MCP servers none of its environment. */
export function runFileAbove(home: string, pid: number): string | undefined {
  const found = processes.find(pid);
  if (!found) return undefined;
  return existsSync(runFileOf(home, found)) ? runFileOf(home, found) : runFileAbove(home, found.parent || -1);
}

export function readSupervision(env: Environment): Supervision | undefined {
  return env.AGENTBEACON_RUN ? readJson<Supervision>(env.AGENTBEACON_RUN) : undefined;
}

/** The mark is a file's mode, which can be changed on a full disk too. */
const MISSED_MODE = 0o400;

/** Tells the supervisor that an observation made under it could not be recorded. */
export function markMissed({ flags = [] }: Supervision): void {
  for (const flag of flags) {
    try {
      chmodSync(flag, MISSED_MODE);
    } catch (error) {
      // One of the two may be on the disk that has failed, and the caller already reports that fault.
      if (codeOf(error) === undefined) throw error;
    }
  }
}

export function hasMissed({ flags = [] }: Supervision): boolean {
  return flags.filter(existsSync).some((flag) => (statSync(flag).mode & 0o777) === MISSED_MODE);
}

export function readJournal(path: string): Observation[] {
  return readJsonLines<Observation>(path);
}
