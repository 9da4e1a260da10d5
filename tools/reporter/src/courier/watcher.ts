import type { Agent, Observation } from "@agentbeacon/contract";
import type { ObservationDraft } from "../agents/adapter.ts";
import { ADAPTERS } from "../agents/adapters.ts";
import { Lifelines } from "../os/lifelines.ts";
import { anyListens } from "../os/ports.ts";
import { ProcessTree } from "../os/process-tree.ts";
import { canSee, type ProcessTable, processes } from "../os/processes.ts";
import type { Submission } from "../spool/submit.ts";
import { hasStarted } from "./command-start.ts";
import { NameReader } from "./name-reader.ts";
import { ServerFinder } from "./servers.ts";
import { AFTER_STOP_MS, SETTLE_MS, TranscriptReader, unblocked } from "./transcript-reader.ts";
import type { Watch, WatchedDialog } from "./watches.ts";

const HOUR = 3_600_000;

/** What has been seen of one session, and is not yet certain. */
interface Unconfirmed {
  goneAt?: number;
  transcript: TranscriptReader;
  servers: ServerFinder;
  names: NameReader;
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
  readonly #tree: ProcessTree;
  readonly #lifelines: Lifelines;
  readonly #listens: typeof anyListens;

  constructor(table: ProcessTable = processes, listens: typeof anyListens = anyListens) {
    this.#tree = new ProcessTree(table);
    this.#lifelines = new Lifelines(table);
    this.#listens = listens;
  }

  /** Sessions that are looked at with the same `now` share one reading of the processes. */
  look(watch: Watch, now: number): Submission[] {
    const unconfirmed = this.#unconfirmed.get(watch) ?? {
      transcript: new TranscriptReader(this.#tree),
      servers: new ServerFinder(this.#tree, this.#listens),
      names: new NameReader(),
    };
    this.#unconfirmed.set(watch, unconfirmed);
    const { agent, sessionId, journal } = watch;
    const drafts = [
      ...unconfirmed.names.look(watch, now),
      ...unconfirmed.transcript.look(watch, now),
      ...unconfirmed.servers.look(watch, now),
      ...this.#commandStarts(watch, now),
      ...this.#death(watch, unconfirmed, now),
    ];
    return drafts.map(({ undecided, confirmed, named, ...draft }) => ({
      observation: { ...draft, at: now, agent, sessionId } as Observation,
      leads: { journal, undecided, confirmed, named },
    }));
  }

  #death(watch: Watch, unconfirmed: Unconfirmed, now: number): ObservationDraft[] {
    // Under a supervisor the agent's exit is the supervisor's to report, with its code.
    const watched = watch.supervisor ?? watch.process;
    if (!watched || !canSee(watched) || this.#lifelines.lives(watched, now)) {
      unconfirmed.goneAt = undefined;
      return [];
    }
    unconfirmed.goneAt ??= now;
    if (Math.abs(now - unconfirmed.goneAt) < SETTLE_MS || unconfirmed.transcript.isSettling) return [];
    if (watch.supervisor) return [{ kind: "run_ended" }];
    const closed = watch.turnAt === undefined && ADAPTERS[watch.agent as Agent]?.leavesSilently;
    return [{ kind: "ended", died: !closed }];
  }

  #commandStarts({ process: agent, dialogs }: Watch, now: number): ObservationDraft[] {
    if (!agent || !canSee(agent)) return [];
    const started = ({ command, at }: WatchedDialog): boolean =>
      !!command && hasStarted({ command, at, agentPid: agent.pid }, this.#tree, now);
    // Where two actors ask for the same command, a process cannot say whose was approved.
    const distinct = dialogs.filter(
      (dialog) => !dialogs.some((other) => other !== dialog && other.command === dialog.command),
    );
    return distinct.filter(started).map(unblocked);
  }
}
