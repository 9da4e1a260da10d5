import { byUrgency, type Session, STATUSES, type Status } from "@agentbeacon/contract";
import type { Facts, Instant } from "#rules";

/** A session that is on the board, or has left it but still has something due. In the second case `session` is null. */
export interface LiveSession {
  facts: Facts;
  session: Session | null;
  dueAt: Instant;
}

export const isLive = ({ session, dueAt }: LiveSession): boolean => session !== null || Number.isFinite(dueAt);

/** The live sessions in memory. The counts by status are kept up as they change, so that a report costs no scan. */
export class Board {
  readonly #byKey = new Map<string, LiveSession>();
  readonly #counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as Record<Status, number>;
  /** The order as it was last asked for, and what has gone from it or come since. */
  #ordered: Session[] = [];
  readonly #gone = new Set<Session>();
  readonly #come = new Set<Session>();

  get(key: string): LiveSession | undefined {
    return this.#byKey.get(key);
  }

  all(): IterableIterator<LiveSession> {
    return this.#byKey.values();
  }

  put(live: LiveSession): void {
    const before = this.#byKey.get(live.facts.key)?.session;
    if (before && !this.#come.delete(before)) this.#gone.add(before);
    if (live.session) this.#come.add(live.session);
    this.#count(before, -1);
    this.#count(live.session, 1);
    if (isLive(live)) this.#byKey.set(live.facts.key, live);
    else this.#byKey.delete(live.facts.key);
  }

  /** The most urgent first. Each page that connects asks, so it starts from the last order, which is quick to sort. */
  sessions(): Session[] {
    if (this.#gone.size + this.#come.size > 0) {
      const kept = this.#ordered.filter((session) => !this.#gone.has(session));
      this.#ordered = kept.concat([...this.#come]).sort(byUrgency);
      this.#gone.clear();
      this.#come.clear();
    }
    return [...this.#ordered];
  }

  /** The sessions that are neither acknowledged nor stale, by status. */
  counts(): Record<Status, number> {
    return { ...this.#counts };
  }

  #count(session: Session | null | undefined, change: number): void {
    if (session && !session.acknowledged && !session.stale) this.#counts[session.status] += change;
  }
}
