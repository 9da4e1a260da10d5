import type { Instant } from "#rules";
import { type Budget, type Kind, kindOf } from "./budget.ts";
import { FairQueue } from "./fair-queue.ts";
import { agentOf, firstOf, type Line, type Offer, type Parcel } from "./line.ts";

/** More results than this that are ready at once are a backlog, and go as one summary. */
const MOST_ONE_BY_ONE = 5;

const KINDS: readonly Kind[] = ["failures", "results"];

/**
 * For a phone, which shows each alert to the person. A question goes at once and by itself. Results go as the budget
 * allows, and many become a summary. Withdrawals come last.
 */
export class PhoneLine implements Line {
  readonly #budget: Budget;
  readonly #now: () => Instant;
  readonly #questions = new FairQueue<Offer>(agentOf);
  readonly #results = { failures: new FairQueue<Offer>(agentOf), results: new FairQueue<Offer>(agentOf) };
  readonly #withdrawals = new Set<Offer>();

  constructor(budget: Budget, now: () => Instant) {
    this.#budget = budget;
    this.#now = now;
  }

  add(offer: Offer): void {
    this.#queueOf(offer).add(offer);
  }

  delete(offer: Offer): void {
    this.#queueOf(offer).delete(offer);
  }

  *questions(): Iterable<Parcel> {
    for (const offer of this.#questions) yield { offer };
  }

  *others(): Iterable<Parcel> {
    const ready: Offer[] = [];
    const tooMany = KINDS.some((kind) => !this.#gatherReady(kind, ready));
    // A summary takes along what is still held back, so that several floods share their summaries.
    const summarised = (): Offer[] => KINDS.flatMap((kind) => [...this.#results[kind]]);
    if (tooMany) yield { offer: ready[0] as Offer, summarised };
    else for (const offer of ready) yield { offer };
    for (const offer of this.#withdrawals) yield { offer };
  }

  dueSince(): Instant {
    let since = Infinity;
    for (const [, offers] of this.#questions.sources()) since = Math.min(since, (firstOf(offers) as Offer).at);
    for (const due of this.#resultsDue()) since = Math.min(since, due);
    return since;
  }

  opensAt(): Instant {
    const now = this.#now();
    let next = Infinity;
    for (const due of this.#resultsDue()) if (due > now) next = Math.min(next, due);
    return next;
  }

  /** Adds the results that the budget lets go now. Stops, and returns false, once they are too many to go one by one. */
  #gatherReady(kind: Kind, ready: Offer[]): boolean {
    let overall = this.#budget.room(kind);
    if (overall <= 0) return true;
    for (const [agent, offers] of this.#results[kind].sources()) {
      let own = this.#budget.room(kind, agent);
      if (own <= 0) continue;
      for (const offer of offers) {
        if (ready.push(offer) > MOST_ONE_BY_ONE || --own < 0 || --overall < 0) return false;
      }
    }
    return true;
  }

  /** When each agent's oldest result may go. While nobody's may, one time stands for all. */
  *#resultsDue(): Generator<Instant> {
    for (const kind of KINDS) {
      const overall = this.#budget.opensAt(kind);
      for (const [agent, offers] of this.#results[kind].sources()) {
        if (overall > this.#now()) {
          yield overall;
          break;
        }
        yield Math.max((firstOf(offers) as Offer).at, overall, this.#budget.opensAt(kind, agent));
      }
    }
  }

  #queueOf(offer: Offer): FairQueue<Offer> | Set<Offer> {
    if (offer.state === "shown") return this.#withdrawals;
    return offer.type === "needs_attention" ? this.#questions : this.#results[kindOf(offer)];
  }
}
