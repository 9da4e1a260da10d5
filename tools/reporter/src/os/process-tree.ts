import type { ProcessInfo, ProcessTable } from "./processes.ts";

/** All processes are read again this often. That forgets the dead, and finds a pid that was used twice between looks. */
const READ_ALL_MS = 30_000;

/** A new process is read at each look for this long: it may yet become another program, and `ps` shows only one. */
const YOUNG_MS = 2000;

export interface KnownProcess extends ProcessInfo {
  /** When it started, by the wall clock, to within a second. */
  startedAt(): number;
}

/** Whether two times fall in the same period. Periods are aligned, so that all sessions share the work of one look. */
export function inSamePeriod(a: number | undefined, b: number, periodMs: number): boolean {
  return a !== undefined && Math.floor(a / periodMs) === Math.floor(b / periodMs);
}

/**
 * The machine's processes, for all the sessions that are watched. A look is named by its time. It reads only the
 * processes that are new, and nothing at all unless it is asked what runs beneath an agent.
 */
export class ProcessTree {
  readonly #table: ProcessTable;
  readonly #births: () => number[] | undefined;
  readonly #byPid = new Map<number, KnownProcess>();
  readonly #byParent = new Map<number, Set<KnownProcess>>();
  /** By pid, when it was first seen. */
  readonly #young = new Map<number, number>();
  #lookedAt?: number;
  #readAllAt?: number;

  constructor(table: ProcessTable) {
    this.#table = table;
    this.#births = table.followBirths();
  }

  /**
   * The processes beneath `pid` that `choose` picks, from a list with parents before their children. That list is
   * remembered, and may hold the dead. So if it picks any, those beneath `pid` are read afresh and it chooses again.
   */
  beneath(pid: number, now: number, choose: (descendants: KnownProcess[]) => KnownProcess[]): KnownProcess[] {
    this.#update(now);
    const remembered = this.#descendants(pid);
    if (choose(remembered).length === 0) return [];
    this.#read(remembered.map((each) => each.pid));
    return choose(this.#descendants(pid));
  }

  #descendants(pid: number): KnownProcess[] {
    // A Set, because a remembered parent's pid may since have gone to one of its own descendants.
    const found = new Set(this.#byParent.get(pid));
    for (const each of found) for (const child of this.#byParent.get(each.pid) ?? []) found.add(child);
    return [...found];
  }

  #update(now: number): void {
    if (now === this.#lookedAt) return;
    const born = this.#births();
    const isCurrent = born && inSamePeriod(this.#readAllAt, now, READ_ALL_MS);
    // If reading fails, these births are lost, so the next look must read all.
    this.#readAllAt = undefined;
    for (const [pid, seenAt] of this.#young) if (Math.abs(now - seenAt) > YOUNG_MS) this.#young.delete(pid);
    for (const pid of born ?? []) this.#young.set(pid, now);
    if (isCurrent) this.#read([...this.#young.keys()]);
    else this.#replace([...this.#byPid.keys()], this.#table.all());
    this.#lookedAt = now;
    this.#readAllAt = now;
  }

  #read(pids: readonly number[]): void {
    this.#replace(pids, this.#table.findEach(pids));
  }

  #replace(pids: readonly number[], living: readonly ProcessInfo[]): void {
    for (const pid of pids) this.#forget(pid);
    for (const found of living) {
      let startedAt: number | undefined;
      const known = { ...found, startedAt: () => (startedAt ??= this.#table.startedAt(found)) };
      this.#byPid.set(known.pid, known);
      this.#byParent.set(known.parent, (this.#byParent.get(known.parent) ?? new Set()).add(known));
    }
    for (const pid of this.#young.keys()) if (!this.#byPid.has(pid)) this.#young.delete(pid);
  }

  #forget(pid: number): void {
    const known = this.#byPid.get(pid);
    if (!known) return;
    this.#byPid.delete(pid);
    const siblings = this.#byParent.get(known.parent);
    siblings?.delete(known);
    if (siblings?.size === 0) this.#byParent.delete(known.parent);
  }
}
