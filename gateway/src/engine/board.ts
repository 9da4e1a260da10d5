import { byUrgency, type Session, STATUSES, type Status } from "@agentbeacon/contract";
import type { Facts, Instant } from "#rules";

/** A live session. `session` is null when it is off the board but still has something due. */
export interface Entry {
  facts: Facts;
  session: Session | null;
  dueAt: Instant;
}

export const isLive = ({ session, dueAt }: Entry): boolean => session !== null || Number.isFinite(dueAt);

/** The live sessions in memory, with the sums that would otherwise cost a scan for every report. */
export class Board {
  readonly #entries = new Map<string, Entry>();
  readonly #counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as Record<Status, number>;

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  entries(): IterableIterator<Entry> {
    return this.#entries.values();
  }

  put(entry: Entry): void {
    this.#count(this.#entries.get(entry.facts.key)?.session, -1);
    this.#count(entry.session, 1);
    if (isLive(entry)) this.#entries.set(entry.facts.key, entry);
    else this.#entries.delete(entry.facts.key);
  }

  sessions(): Session[] {
    return [...this.#entries.values()].flatMap(({ session }) => session ?? []).sort(byUrgency);
  }

  /** The sessions that are neither acknowledged nor stale, by status. */
  counts(): Record<Status, number> {
    return { ...this.#counts };
  }

  #count(session: Session | null | undefined, change: number): void {
    if (session && !session.acknowledged && !session.stale) this.#counts[session.status] += change;
  }
}
