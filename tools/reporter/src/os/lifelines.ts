import { inSamePeriod } from "./process-tree.ts";
import { answersSignal, type ProcessId, type ProcessTable } from "./processes.ts";

/**
 * The time between two lookups in the process table, which on macOS run `ps`. In between, signal 0 detects a plain exit
 * cheaply, but not a zombie or a reused pid.
 */
const PROPER_LOOK_MS = 5000;

/** Tells whether the agents' processes live, with one lookup for all of them. */
export class Lifelines {
  readonly #table: ProcessTable;
  /** By pid, the `started` of the process that had it in this period. */
  #found = new Map<number, string | undefined>();
  /** The pids that were asked about in this period, which will be asked about in the next. */
  readonly #asked = new Set<number>();
  #lookedAt?: number;

  constructor(table: ProcessTable) {
    this.#table = table;
  }

  lives({ pid, started }: ProcessId, now: number): boolean {
    this.#asked.add(pid);
    if (!inSamePeriod(this.#lookedAt, now, PROPER_LOOK_MS)) {
      this.#found = new Map(this.#table.findEach([...this.#asked]).map((each) => [each.pid, each.started]));
      this.#asked.clear();
      this.#lookedAt = now;
    }
    if (this.#found.get(pid) === started && answersSignal(pid)) return true;
    this.#found.set(pid, this.#table.find(pid)?.started);
    return this.#found.get(pid) === started;
  }
}
