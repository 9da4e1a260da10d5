import type { Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { readJson, readJsonLines } from "./files.ts";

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
}

/** Undefined too once the file is gone: a daemon that was started under a run keeps the variable for good. */
export function readSupervision(env: Environment): Supervision | undefined {
  return env.AGENTBEACON_RUN ? readJson<Supervision>(env.AGENTBEACON_RUN) : undefined;
}

export function readJournal(path: string): Observation[] {
  return readJsonLines<Observation>(path);
}
