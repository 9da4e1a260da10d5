import type { Observation } from "@agentbeacon/contract";
import { readJson } from "../files.ts";
import { pathOf } from "../paths.ts";
import { type Entry, type Leads, SPOOL_FORMAT, sessionOf } from "../spool/entry.ts";

export interface Dialog extends Pick<Leads, "command" | "toolId"> {
  actor?: string;
  call?: string;
  reason: "permission" | "question";
  at: number;
}

/** What the courier keeps an eye on for one session. It holds no status: that is the gateway's to derive. */
export interface Watch extends Pick<Leads, "process" | "supervisor" | "transcript" | "journal"> {
  agent: string;
  sessionId: string;
  attended?: boolean;
  heardAt: number;
  /** When the open turn began. */
  turnAt?: number;
  dialogs: Dialog[];
  /** The dialogs that the transcript shows to be open, where it uses ids that the hooks do not. */
  asked?: string[];
}

export type Watches = Map<string, Watch>;

/** The file that lets the next courier carry on after this one is killed. */
export interface SavedWatches {
  v: typeof SPOOL_FORMAT;
  /** The last entry that is reflected here. */
  through: number;
  watches: Watch[];
}

export function readWatches(home: string): SavedWatches {
  const saved = readJson<SavedWatches>(pathOf(home, "watches"));
  return saved?.v === SPOOL_FORMAT ? saved : { v: SPOOL_FORMAT, through: 0, watches: [] };
}

function followTurn(watch: Watch, observation: Observation, { command, toolId }: Leads): void {
  const { actor, at } = observation;
  const close = (call?: string): void => {
    watch.dialogs = watch.dialogs.filter((dialog) => dialog.actor !== actor || (call && dialog.call !== call));
  };
  switch (observation.kind) {
    case "prompt":
      watch.turnAt = at;
      watch.asked = undefined;
      close();
      break;
    case "blocked":
      if (observation.echo) break;
      if (observation.call) close(observation.call);
      watch.dialogs.push({ actor, call: observation.call, reason: observation.reason, at, command, toolId });
      break;
    case "activity":
    case "unblocked":
      if (observation.kind === "activity" && !observation.finished && !actor) watch.turnAt ??= at;
      close(observation.call);
      break;
    case "task_ended":
      watch.dialogs = watch.dialogs.filter((dialog) => dialog.actor !== observation.id);
      break;
    case "interrupted":
    case "turn_ended":
    case "turn_failed":
    case "ended":
      watch.turnAt = undefined;
      close();
  }
}

/** Brings the watches up to date with one entry of the spool. */
export function follow(watches: Watches, { observation, leads = {} }: Entry): void {
  const { kind, agent, sessionId, at } = observation;
  const key = sessionOf(observation);
  const watch = watches.get(key) ?? { agent, sessionId, heardAt: at, dialogs: [] };
  watch.heardAt = at;
  watch.attended = observation.attended ?? watch.attended;
  watch.process = kind === "ended" ? undefined : (leads.process ?? watch.process);
  watch.supervisor = leads.supervisor ?? watch.supervisor;
  watch.transcript = leads.transcript ?? watch.transcript;
  watch.journal = leads.journal ?? watch.journal;
  followTurn(watch, observation, leads);

  const worthWatching = watch.supervisor || watch.process || watch.turnAt !== undefined || watch.dialogs.length > 0;
  if (kind === "run_ended" || (kind === "ended" && !watch.supervisor) || !worthWatching) watches.delete(key);
  else watches.set(key, watch);
}
