import type { Agent, Observation } from "@agentbeacon/contract";
import type { ObservationDraft, TranscriptEvent } from "../agents/adapter.ts";
import { ADAPTERS } from "../agents/adapters.ts";
import { fields } from "../agents/payload.ts";
import { transcriptLines } from "../agents/transcript.ts";
import {
  answersSignal,
  canSee,
  type ProcessId,
  type ProcessInfo,
  type ProcessTable,
  processes,
} from "../os/processes.ts";
import type { Submission } from "../spool/submit.ts";
import { hasStarted } from "./command-start.ts";
import type { Watch, WatchedDialog } from "./watches.ts";

const HOUR = 3_600_000;

/**
 * How long to wait after a process has gone or a transcript shows a turn's end. A hook may still report it, and knows
 * more.
 */
const SETTLE_MS = 1500;

/**
 * The time between two lookups in the process table, which on macOS run `ps`. In between, signal 0 detects a plain exit
 * cheaply, but not a zombie or a reused pid.
 */
const PROPER_LOOK_MS = 5000;

type Stop = Extract<TranscriptEvent, { kind: "interrupted" | "turn_failed" }>;

interface Unconfirmed {
  lookedAt: number;
  goneAt?: number;
  stop?: { event: Stop; at: number; turnAt: number };
}

function unblocked({ actor, call }: WatchedDialog): ObservationDraft {
  return { kind: "unblocked", actor, call };
}

function dialogsOver(
  watch: Watch,
  { kind, toolId }: Extract<TranscriptEvent, { toolId: string }>,
  at: number,
): WatchedDialog[] {
  if (kind === "returned") return watch.dialogs.filter((dialog) => dialog.toolId === toolId);
  watch.asked = [...(watch.asked ?? []).filter((id) => id !== toolId), ...(kind === "asked" ? [toolId] : [])];
  // Which answer belongs to which dialog is unknown, so none is over until all are.
  return watch.asked.length > 0
    ? []
    : watch.dialogs.filter((dialog) => dialog.reason === "permission" && dialog.at <= at);
}

/**
 * Whether the session was heard recently enough to go on watching. A living process is not enough, since an editor or a
 * daemon outlives its sessions by weeks. With no known process, the session may be long gone.
 */
export function isWorthWatching({ supervisor, process, turnAt, dialogs, heardAt }: Watch, now: number): boolean {
  const busy = turnAt !== undefined || dialogs.length > 0;
  return supervisor !== undefined || now - heardAt < (process ? (busy ? 7 * 24 : 12) : 2) * HOUR;
}

/** Sees what hooks cannot: a death, an approved command starting, and a turn that only the transcript ends. */
export class Watcher {
  readonly #unconfirmed = new WeakMap<Watch, Unconfirmed>();
  readonly #table: ProcessTable;

  constructor(table: ProcessTable = processes) {
    this.#table = table;
  }

  look(watch: Watch, now: number): Submission[] {
    const unconfirmed = this.#unconfirmed.get(watch) ?? { lookedAt: 0 };
    this.#unconfirmed.set(watch, unconfirmed);
    const { agent, sessionId, journal } = watch;
    const drafts = [
      ...this.#readTranscript(watch, unconfirmed, now),
      ...this.#commandStarts(watch),
      ...this.#death(watch, unconfirmed, now),
    ];
    return drafts.map((draft) => ({
      observation: { ...draft, at: now, agent, sessionId } as Observation,
      leads: { journal },
    }));
  }

  #death(watch: Watch, unconfirmed: Unconfirmed, now: number): ObservationDraft[] {
    // Under a supervisor the agent's exit is the supervisor's to report, with its code.
    const watched = watch.supervisor ?? watch.process;
    if (!watched || !canSee(watched) || this.#lives(watched, unconfirmed, now)) {
      unconfirmed.goneAt = undefined;
      return [];
    }
    unconfirmed.goneAt ??= now;
    if (Math.abs(now - unconfirmed.goneAt) < SETTLE_MS || unconfirmed.stop) return [];
    if (watch.supervisor) return [{ kind: "run_ended" }];
    const closed = watch.turnAt === undefined && ADAPTERS[watch.agent as Agent]?.leavesSilently;
    return [{ kind: "ended", died: !closed }];
  }

  #lives({ pid, started }: ProcessId, unconfirmed: Unconfirmed, now: number): boolean {
    const recently = unconfirmed.goneAt === undefined && Math.abs(now - unconfirmed.lookedAt) < PROPER_LOOK_MS;
    if (recently && answersSignal(pid)) return true;
    unconfirmed.lookedAt = now;
    return this.#table.find(pid)?.started === started;
  }

  #commandStarts({ process: agent, dialogs }: Watch): ObservationDraft[] {
    let all: ProcessInfo[] | undefined;
    const started = ({ command, at }: WatchedDialog): boolean => {
      if (!agent || !canSee(agent) || !command) return false;
      all ??= this.#table.all();
      return hasStarted({ command, at, agentPid: agent.pid }, all, this.#table);
    };
    // Where two actors ask for the same command, a process cannot say whose was approved.
    const distinct = dialogs.filter(
      (dialog) => !dialogs.some((other) => other !== dialog && other.command === dialog.command),
    );
    return distinct.filter(started).map(unblocked);
  }

  #readTranscript(watch: Watch, unconfirmed: Unconfirmed, now: number): ObservationDraft[] {
    const { transcript, turnAt, attended } = watch;
    if (unconfirmed.stop?.turnAt !== turnAt) unconfirmed.stop = undefined;
    if (!transcript || turnAt === undefined) return [];
    const { lines, offset } = transcriptLines(transcript.path, transcript.offset);
    transcript.offset = offset;
    const drafts: ObservationDraft[] = [];
    for (const line of lines.map(fields)) {
      const writtenAt = Date.parse(String(line.timestamp));
      const event = ADAPTERS[transcript.agent].readTranscriptLine?.(line);
      // Agents write lazily, so the last turn's end can land after this turn's prompt.
      if (!event || writtenAt < turnAt) continue;
      if ("toolId" in event) {
        const over = dialogsOver(watch, event, writtenAt).map(unblocked);
        if (attended) drafts.push(...over);
        // With nobody there, a call that returns without its tool having run was refused.
        else if (event.kind === "returned") drafts.push(...over.map((draft) => ({ ...draft, refused: true })));
      } else if (event.kind === "goes_on") {
        unconfirmed.stop = undefined;
      } else if (event.kind === "turn_failed" || attended !== false) {
        // In a headless run, ignore an interruption: the transcript also records a signal as one, and no person knows
        // of it.
        unconfirmed.stop = { event, at: now, turnAt };
      }
    }
    if (unconfirmed.stop && Math.abs(now - unconfirmed.stop.at) >= SETTLE_MS) drafts.push(unconfirmed.stop.event);
    return drafts;
  }
}
