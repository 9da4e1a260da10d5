import type { Alert } from "@agentbeacon/contract";
import type { Instant } from "#rules";
import type { StoredBudget } from "../../store/kept.ts";
import { agentOf, type Offer } from "./line.ts";

const MINUTE = 60_000;

/** Each charge adds `cost` to an account's debt, which time pays off. `burst` charges fit into an account with none. */
interface Price {
  cost: number;
  burst: number;
}

/** One agent on one machine pays for each result. So more than one a minute, for long, is a flood. */
const PER_AGENT: Price = { cost: MINUTE, burst: 8 };

/**
 * All agents together pay once for each agent in a notification, and for each withdrawal. That makes at most 75 and 121
 * messages a day, of the 250 that ntfy.sh takes.
 */
const OVERALL: Readonly<Record<Kind, Price>> = {
  failures: { cost: 24 * MINUTE, burst: 15 },
  results: { cost: 15 * MINUTE, burst: 25 },
};

/** No debt holds results back for longer. An endless flood gets one summary in this time. */
const LONGEST_HOLD = 30 * MINUTE;

/** A usage limit with no known reset counts as the same one until no session has failed on it for this long. */
const UNKNOWN_LIMIT_LASTS = 60 * MINUTE;

/** Two readings of one limit's reset may differ by this much, as when an agent rounds to "in 3 hours". */
const SAME_RESET_WITHIN = 60 * MINUTE;

/** How a script, or a work machine of the first release, tells of a usage limit. */
const SAYS_LIMIT = /(?<!disk )usage limit (?:has been )?reached|(?:hit|reached) your .{0,20}limit/i;

/** A session that finishes within this time of another's failure on a limit may have been almost done. */
const LAST_SUCCESS_WITHIN = 5 * MINUTE;

/** Failures have accounts of their own, so that no flood of successes holds one back. */
export type Kind = "failures" | "results";

export const kindOf = ({ type }: Offer): Kind => (type === "failed" ? "failures" : "results");

/** How many results a phone is sent one by one, and which usage limits it has been told of. */
export class Budget {
  readonly #debts: Map<string, Instant>;
  readonly #limits: Map<string, StoredBudget["limits"][number][1]>;
  readonly #now: () => Instant;

  constructor(stored: StoredBudget | undefined, now: () => Instant) {
    this.#debts = new Map(stored?.debts);
    this.#limits = new Map(stored?.limits);
    this.#now = now;
  }

  /** From when an agent's next result may go or, with no agent, anybody's. */
  opensAt(kind: Kind, agent = ""): Instant {
    const { cost, burst } = agent ? PER_AGENT : OVERALL[kind];
    const account = `${kind} ${agent}`;
    const allowed = cost * (burst - 1);
    // Cutting the debt here also mends it after the clock was put back.
    const most = this.#now() + allowed + LONGEST_HOLD;
    if ((this.#debts.get(account) ?? 0) > most) this.#debts.set(account, most);
    return (this.#debts.get(account) ?? -Infinity) - allowed;
  }

  /** How many results could go one by one just now. */
  room(kind: Kind, agent = ""): number {
    const { cost, burst } = agent ? PER_AGENT : OVERALL[kind];
    return Math.min(burst, Math.floor((this.#now() - this.opensAt(kind, agent)) / cost) + 1);
  }

  /** A result's withdrawal is only a tidying up, so it never uses the half of the budget that new results may need. */
  affordsWithdrawal(offer: Offer): boolean {
    return this.room(kindOf(offer)) > OVERALL[kindOf(offer)].burst / 2;
  }

  /** For debts that were run up by attempts that the destination refused. */
  forgive(): void {
    this.#debts.clear();
  }

  /** Pays for one notification that tells of these results, or for one's withdrawal. */
  charge(offers: Offer[]): void {
    const now = this.#now();
    const add = (account: string, { cost }: Price): void =>
      void this.#debts.set(account, Math.max(now, this.#debts.get(account) ?? now) + cost);
    const agents = new Set<string>();
    for (const offer of offers) {
      const account = `${kindOf(offer)} ${agentOf(offer)}`;
      if (offer.state === "pending") add(account, PER_AGENT);
      if (!agents.has(account)) add(`${kindOf(offer)} `, OVERALL[kindOf(offer)]);
      agents.add(account);
    }
    for (const offer of offers) for (const agent of ["", agentOf(offer)]) this.opensAt(kindOf(offer), agent);
  }

  /** Notes a failure's usage limit, if it has one. Returns whether another alert already tells of that limit. */
  repeatsLimit({ id, at, session }: Alert): boolean {
    if (!session.limit && !SAYS_LIMIT.test(session.message ?? "")) return false;
    const [failedAt, resetsAt] = [Date.parse(at), Date.parse(session.limit?.resetsAt ?? "")];
    const resetKnown = resetsAt > failedAt;
    const until = resetKnown ? resetsAt : failedAt + UNKNOWN_LIMIT_LASTS;
    const told = this.#limits.get(agentOf(session));
    const isAnother = told?.resetKnown && resetKnown && Math.abs(told.until - until) > SAME_RESET_WITHIN;
    const isSame = told && failedAt < told.until && !isAnother;
    if (!isSame || !told.resetKnown)
      this.#limits.set(agentOf(session), { alertId: isSame ? told.alertId : id, failedAt, until, resetKnown });
    return isSame === true && told.alertId !== id;
  }

  /** An agent that finishes something is past its limit. */
  seeSuccess(offer: Offer): void {
    const told = this.#limits.get(agentOf(offer));
    if (told && offer.at > told.failedAt + LAST_SUCCESS_WITHIN) this.#limits.delete(agentOf(offer));
  }

  /** Lets the next failure on a limit ring, because the alert that told of it will never arrive. */
  forgetLimitOf(offer: Offer): void {
    if (this.#limits.get(agentOf(offer))?.alertId === offer.id) this.#limits.delete(agentOf(offer));
  }

  stored(): StoredBudget {
    const now = this.#now();
    for (const [account, paidAt] of this.#debts) if (paidAt <= now) this.#debts.delete(account);
    for (const [agent, { until }] of this.#limits) if (until <= now) this.#limits.delete(agent);
    return { debts: [...this.#debts], limits: [...this.#limits] };
  }
}
