import type { Agent, Observation } from "@agentbeacon/contract";
import type { Fact, Sighting } from "../agents/adapter.ts";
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
import type { Dialog, Watch } from "./watches.ts";

const HOUR = 3_600_000;

/** A hook may still be on its way when a process has gone or a transcript shows an end, and its word is the better. */
const SETTLE_MS = 1500;

/** Signal 0 is free and sees a plain exit. Zombies and reused pids take a proper look, which on macOS runs `ps`. */
const PROPER_LOOK_MS = 5000;

type Stop = Extract<Sighting, { kind: "interrupted" | "turn_failed" }>;

interface Suspicion {
  lookedAt: number;
  goneAt?: number;
  stop?: { sighting: Stop; at: number; turnAt: number };
}

function unblocked({ actor, call }: Dialog): Fact {
  return { kind: "unblocked", actor, call };
}

function dialogsOver(watch: Watch, { kind, toolId }: Extract<Sighting, { toolId: string }>, at: number): Dialog[] {
  if (kind === "returned") return watch.dialogs.filter((dialog) => dialog.toolId === toolId);
  watch.asked = [...(watch.asked ?? []).filter((id) => id !== toolId), ...(kind === "asked" ? [toolId] : [])];
  // Which answer belongs to which dialog is unknown, so none is over until all are.
  return watch.asked.length > 0
    ? []
    : watch.dialogs.filter((dialog) => dialog.reason === "permission" && dialog.at <= at);
}

/** An editor or a daemon outlives its sessions by weeks, and a session with no known process may be long gone. */
export function isWorthWatching({ supervisor, process, turnAt, dialogs, heardAt }: Watch, now: number): boolean {
  const busy = turnAt !== undefined || dialogs.length > 0;
  return supervisor !== undefined || now - heardAt < (process ? (busy ? 7 * 24 : 12) : 2) * HOUR;
}

/** Sees what hooks cannot: a death, an approved command starting, and a turn that only the transcript ends. */
export class Lookout {
  readonly #suspicions = new WeakMap<Watch, Suspicion>();
  readonly #table: ProcessTable;

  constructor(table: ProcessTable = processes) {
    this.#table = table;
  }

  look(watch: Watch, now: number): Submission[] {
    const suspicion = this.#suspicions.get(watch) ?? { lookedAt: 0 };
    this.#suspicions.set(watch, suspicion);
    const { agent, sessionId, journal } = watch;
    const facts = [
      ...this.#readTranscript(watch, suspicion, now),
      ...this.#commandStarts(watch),
      ...this.#death(watch, suspicion, now),
    ];
    return facts.map((fact) => ({
      observation: { ...fact, at: now, agent, sessionId } as Observation,
      leads: { journal },
    }));
  }

  #death(watch: Watch, suspicion: Suspicion, now: number): Fact[] {
    // Under a supervisor the agent's exit is the supervisor's to report, with its code.
    const watched = watch.supervisor ?? watch.process;
    if (!watched || !canSee(watched) || this.#lives(watched, suspicion, now)) {
      suspicion.goneAt = undefined;
      return [];
    }
    suspicion.goneAt ??= now;
    if (Math.abs(now - suspicion.goneAt) < SETTLE_MS || suspicion.stop) return [];
    if (watch.supervisor) return [{ kind: "run_ended" }];
    const closed = watch.turnAt === undefined && ADAPTERS[watch.agent as Agent]?.leavesSilently;
    return [{ kind: "ended", died: !closed }];
  }

  #lives({ pid, started }: ProcessId, suspicion: Suspicion, now: number): boolean {
    const recently = suspicion.goneAt === undefined && Math.abs(now - suspicion.lookedAt) < PROPER_LOOK_MS;
    if (recently && answersSignal(pid)) return true;
    suspicion.lookedAt = now;
    return this.#table.find(pid)?.started === started;
  }

  #commandStarts({ process: agent, dialogs }: Watch): Fact[] {
    let all: ProcessInfo[] | undefined;
    const started = ({ command, at }: Dialog): boolean => {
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

  #readTranscript(watch: Watch, suspicion: Suspicion, now: number): Fact[] {
    const { transcript, turnAt, attended } = watch;
    if (suspicion.stop?.turnAt !== turnAt) suspicion.stop = undefined;
    if (!transcript || turnAt === undefined) return [];
    const { lines, offset } = transcriptLines(transcript.path, transcript.offset);
    transcript.offset = offset;
    const facts: Fact[] = [];
    for (const line of lines.map(fields)) {
      const writtenAt = Date.parse(String(line.timestamp));
      const sighting = ADAPTERS[transcript.agent].sight?.(line);
      // Agents write lazily, so the last turn's end can land after this turn's prompt.
      if (!sighting || writtenAt < turnAt) continue;
      if ("toolId" in sighting) {
        const over = dialogsOver(watch, sighting, writtenAt).map(unblocked);
        if (attended) facts.push(...over);
        // With nobody there, a call that returns without its tool having run was refused.
        else if (sighting.kind === "returned") facts.push(...over.map((fact) => ({ ...fact, refused: true })));
      } else if (sighting.kind === "goes_on") {
        suspicion.stop = undefined;
      } else if (sighting.kind === "turn_failed" || attended !== false) {
        // A signal that stops a headless run is written down as an interrupt too, but no person knows of it.
        suspicion.stop = { sighting, at: now, turnAt };
      }
    }
    if (suspicion.stop && Math.abs(now - suspicion.stop.at) >= SETTLE_MS) facts.push(suspicion.stop.sighting);
    return facts;
  }
}
