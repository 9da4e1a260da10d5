import { TIMING } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { indexStep } from "../store/history-index.ts";
import { pruneStep } from "../store/prune.ts";
import type { Ledger } from "./ledger.ts";
import type { Transaction } from "./transaction.ts";

const PULSES_A_MINUTE = 60_000 / TIMING.heartbeatMs;
const HOUR = 3_600_000;
const PULSES_AN_HOUR = HOUR / TIMING.heartbeatMs;

/** Writes what was put off once a minute, indexes new history, and prunes old history once an hour. */
export class Housekeeping {
  readonly #ledger: Ledger;
  readonly #keepHistory: number;
  readonly #log: Logger;
  #pulses = 0;
  #pruning: Promise<void> | null = null;
  #indexing: Promise<void> | null = null;
  #stopped = false;

  constructor(ledger: Ledger, keepHistory: number, log: Logger) {
    this.#ledger = ledger;
    this.#keepHistory = keepHistory;
    this.#log = log;
  }

  pulse(): void {
    this.#pulses++;
    if (this.#pulses % PULSES_A_MINUTE === 0) void this.#save();
    if (this.#pulses % PULSES_AN_HOUR === 1) this.#pruning ??= this.#prune();
    this.#indexing ??= this.#index();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#pruning;
    await this.#indexing;
    await this.#save();
  }

  async #save(): Promise<void> {
    try {
      await this.#ledger.commit((transaction) => transaction.saveUnsaved());
    } catch (err) {
      if (err !== this.#ledger.fault) this.#log.error({ err }, "could not store when sessions were last heard");
    }
  }

  async #prune(): Promise<void> {
    // A clock that was far ahead for a moment must cost no history. So a new time has to last an hour to be believed,
    // and the wall clock counts too, since only it comes back.
    await this.#inSteps(
      "prune history",
      ({ database, context: { now, wallNow, awakeSince } }) =>
        now - awakeSince >= HOUR && pruneStep(database, Math.min(now, wallNow) - this.#keepHistory),
    );
    this.#pruning = null;
  }

  async #index(): Promise<void> {
    await this.#inSteps("index history", ({ database }) => indexStep(database));
    this.#indexing = null;
  }

  /** A commit for each small step, with reports taken in between. */
  async #inSteps(what: string, step: (transaction: Transaction) => boolean): Promise<void> {
    try {
      let more = true;
      while (more && !this.#stopped) more = await this.#ledger.commit(step);
    } catch (err) {
      if (err !== this.#ledger.fault) this.#log.error({ err }, `could not ${what}`);
    }
  }
}
