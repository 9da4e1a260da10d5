import type { Agent, Observation } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { ProcessId } from "../os/processes.ts";

export const SPOOL_FORMAT = 1;

/** The most entries that wait for the gateway. An entry is a file of a few hundred bytes. */
export const SPOOL_LIMIT = 5000;

/** What the courier needs in order to see what hooks cannot. It never leaves the machine. */
export interface CourierHints {
  /** The agent, whose death ends the session. */
  process?: ProcessId & { terminal?: string };
  /** `agentbeacon run`, whose death ends the run. */
  supervisor?: ProcessId;
  /** The agent's transcript, its size when the turn began, and the agent's own id, which under `run` is not the session's. */
  transcript?: { agent: Agent; path: string; offset: number; sessionId?: string };
  /** The shell command that a dialog asks about, masked. */
  command?: string;
  /** The id under which the transcript records the end of that dialog's tool call. */
  toolId?: string;
  /** By task id, the masked commands that a turn has left running. */
  commands?: Record<string, string>;
  /** On the courier's own prompt: other hooks may yet accept the Stop that it withdraws. */
  undecided?: boolean;
  /** On the courier's own end of a turn: the other hooks have accepted it. */
  confirmed?: boolean;
  /** On the courier's own report of a session's names: their digest, by which it knows that they are reported. */
  named?: string;
  /** The journal of the run that the session belongs to. */
  journal?: string;
  /** The variables of the hook's environment that the courier goes by. It holds no token, but may hold a proxy's password. */
  env?: Environment;
}

/** One file of the spool. */
export interface SpoolEntry {
  v: typeof SPOOL_FORMAT;
  observation: Observation;
  /** The hints for the courier. */
  leads?: CourierHints;
  /** The file in which its writer awaits the gateway's answer. */
  answerTo?: string;
}

export interface NumberedEntry extends SpoolEntry {
  seq: number;
}

/** The file that names a spool's sequence of numbers to the gateway. */
export interface Numbering {
  v: typeof SPOOL_FORMAT;
  spool: string;
  /** No number at or above this has been used. */
  reserved: number;
  /** The last number that the gateway has confirmed, or -1. */
  confirmed?: number;
  /** When it was found that a copy of this spool reports too. */
  copiedAt?: number;
}

export function sessionOf({ agent, sessionId }: Pick<Observation, "agent" | "sessionId">): string {
  return JSON.stringify([agent, sessionId]);
}
