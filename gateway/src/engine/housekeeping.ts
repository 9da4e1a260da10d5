import { TIMING } from "@agentbeacon/contract";
import type { Logger } from "pino";
import type { Clock } from "../clock.ts";
import { indexStep } from "../store/history-index.ts";
import { pruneStep } from "../store/prune.ts";
import type { Transaction } from "./transaction.ts";
import type { Writer } from "./writer.ts";

const PULSES_A_MINUTE = 60_000 / TIMING.heartbeatMs;
const HOUR = 3_600_000;
const PULSES_AN_HOUR = HOUR / TIMING.heartbeatMs;

/**
 * Stores when sessions and machines were last heard once a minute, indexes new history, and prunes old history once an
 * hour.
 */
export class Housekeeping {
  readonly #writer: Writer;
  readonly #clock: Clock;
  readonly #keepHistory: number;
  readonly #log: Logger;
  #pulses = 0;
  #pruning: Promise<void> | null = null;
  #indexing: Promise<void> | null = null;
  #stopped = false;

  constructor(writer: Writer, clock: Clock, keepHistory: number, log: Logger) {
    this.#writer = writer;
    this.#clock = clock;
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
      await this.#writer.commit((transaction) => {
        this.#forgetSetBacks(transaction);
        transaction.saveUnsaved();
      });
    } catch (err) {
      if (err !== this.#writer.fault) this.#log.error({ err }, "could not store when sessions were last heard");
    }
  }

  /**
   * Removes the stored steps back of the clock once none can be undone any more. Otherwise a later start would mistake
   * its downtime for a step forward that undoes one.
   */
  #forgetSetBacks(transaction: Transaction): void {
    if (this.#clock.setBacks.length > 0) return;
    for (const { name, setBacks } of this.#writer.state.machines.values()) {
      if (setBacks) transaction.changeMachine(name, { setBacks: undefined });
    }
  }

  async #prune(): Promise<void> {
    // Prune only an hour after the start or a step of the clock. A clock that is far ahead for a moment would otherwise
    // delete history that is not old.
    await this.#inSteps("prune history", ({ database, context: { now, awakeSince } }) => {
      // While a step back may still be undone, rows dated in the future may be right, so none counts as misdated.
      const misdatedAfter = this.#clock.setBacks.length > 0 ? Number.MAX_SAFE_INTEGER : now;
      return now - awakeSince >= HOUR && pruneStep(database, now - this.#keepHistory, misdatedAfter);
    });
    this.#pruning = null;
  }

  async #index(): Promise<void> {
    await this.#inSteps("index history", ({ database }) => indexStep(database));
    this.#indexing = null;
  }

  /** Runs `step` until it returns false, each time in its own commit, so that reports get in between. */
  async #inSteps(what: string, step: (transaction: Transaction) => boolean): Promise<void> {
    try {
      let more = true;
      while (more && !this.#stopped) more = await this.#writer.commit(step);
    } catch (err) {
      if (err !== this.#writer.fault) this.#log.error({ err }, `could not ${what}`);
    }
  }
}
