import { existsSync } from "node:fs";
import { encodePart, type Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { readJson, readJsonLines } from "./files.ts";
import { pathOf } from "./paths.ts";
import { type ProcessId, processes } from "./processes.ts";

/** The file that `run` and `acp` name in `AGENTBEACON_RUN`, for the hooks and the status tool beneath them. */
export interface Supervision {
  agent: string;
  /** Everything beneath is reported as this session. */
  sessionId: string;
  /** Each observation is also appended to this file, as a line of JSON. */
  journal?: string;
  /**
   * Set by a tap, to the sessions that it sees. It sees more than hooks do, so they report nothing. A declaration
   * keeps its session if that is one of these, and otherwise goes to `sessionId`.
   */
  tapped?: string[];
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

export function readJournal(path: string): Observation[] {
  return readJsonLines<Observation>(path);
}
