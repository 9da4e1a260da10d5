import { TIMING } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { pruneStep } from "../store/prune.ts";
import type { Ledger } from "./ledger.ts";

const PULSES_A_MINUTE = 60_000 / TIMING.heartbeatMs;
const PULSES_AN_HOUR = 60 * PULSES_A_MINUTE;

/** Writes what was put off once a minute, and prunes old history once an hour. */
export class Housekeeping {
  readonly #ledger: Ledger;
  readonly #keepHistory: number;
  readonly #log: Logger;
  #pulses = 0;
  #pruning: Promise<void> | null = null;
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
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#pruning;
    await this.#save();
  }

  async #save(): Promise<void> {
    try {
      await this.#ledger.commit((transaction) => transaction.saveUnsaved());
    } catch (err) {
      if (err !== this.#ledger.fault) this.#log.error({ err }, "could not store when sessions were last heard");
    }
  }

  /** A commit for each small step, with reports taken in between. */
  async #prune(): Promise<void> {
    try {
      let more = true;
      while (more && !this.#stopped) {
        more = await this.#ledger.commit(({ database, context }) =>
          pruneStep(database, context.now - this.#keepHistory),
        );
      }
    } catch (err) {
      if (err !== this.#ledger.fault) this.#log.error({ err }, "could not prune history");
    }
    this.#pruning = null;
  }
}
