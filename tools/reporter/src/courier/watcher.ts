import type { Agent, Observation } from "@agentbeacon/contract";
import type { ObservationDraft } from "../agents/adapter.ts";
import { ADAPTERS } from "../agents/adapters.ts";
import { anyListens } from "../os/ports.ts";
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
import { ServerFinder } from "./servers.ts";
import { AFTER_STOP_MS, SETTLE_MS, TranscriptReader, unblocked } from "./transcript-reader.ts";
import type { Watch, WatchedDialog } from "./watches.ts";

const HOUR = 3_600_000;

/**
 * The time between two lookups in the process table, which on macOS run `ps`. In between, signal 0 detects a plain exit
 * cheaply, but not a zombie or a reused pid.
 */
const PROPER_LOOK_MS = 5000;

/** What has been seen of one session, and is not yet certain. */
interface Unconfirmed {
  lookedAt: number;
  goneAt?: number;
  transcript: TranscriptReader;
  servers: ServerFinder;
}

/**
 * Whether the session was heard recently enough to go on watching. A living process is not enough, since an editor or a
 * daemon outlives its sessions by weeks. With no known process, the session may be long gone.
 */
export function isWorthWatching({ supervisor, process, turnAt, dialogs, heardAt, stop }: Watch, now: number): boolean {
  // With no process, a turn that has ended well is watched only for a refusal of its end.
  if (!supervisor && !process && stop?.canWait && !stop.withheld) return now - stop.at < AFTER_STOP_MS;
  const busy = turnAt !== undefined || dialogs.length > 0;
  return supervisor !== undefined || now - heardAt < (process ? (busy ? 7 * 24 : 12) : 2) * HOUR;
}

/** Sees what hooks cannot: a death, an approved command starting, a server, and what only the transcript tells. */
export class Watcher {
  readonly #unconfirmed = new WeakMap<Watch, Unconfirmed>();
  readonly #table: ProcessTable;
  readonly #listens: typeof anyListens;

  constructor(table: ProcessTable = processes, listens: typeof anyListens = anyListens) {
    this.#table = table;
    this.#listens = listens;
  }

  look(watch: Watch, now: number): Submission[] {
    const unconfirmed = this.#unconfirmed.get(watch) ?? {
      lookedAt: 0,
      transcript: new TranscriptReader(this.#table),
      servers: new ServerFinder(this.#table, this.#listens),
    };
    this.#unconfirmed.set(watch, unconfirmed);
    const { agent, sessionId, journal } = watch;
    const drafts = [
      ...unconfirmed.transcript.look(watch, now),
      ...unconfirmed.servers.look(watch, now),
      ...this.#commandStarts(watch),
      ...this.#death(watch, unconfirmed, now),
    ];
    return drafts.map(({ undecided, confirmed, ...draft }) => ({
      observation: { ...draft, at: now, agent, sessionId } as Observation,
      leads: { journal, undecided, confirmed },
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
    if (Math.abs(now - unconfirmed.goneAt) < SETTLE_MS || unconfirmed.transcript.isSettling) return [];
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
}
