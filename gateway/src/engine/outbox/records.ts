import { UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import type { TimeSource } from "../../clock.ts";
import { saveEvent } from "../../store/history.ts";
import { loadAlert, type QueuedAlert, requeueAlert } from "../../store/outbox.ts";
import type { Transaction } from "../transaction.ts";
import type { Writer } from "../writer.ts";

/** Few enough that a report behind them waits only a moment. */
const WRITES_A_COMMIT = 1000;
const RETRY_MS = 5000;

type Write = (transaction: Transaction) => void;

/** Puts what has happened to a stored alert into history. */
export function recordFate(transaction: Transaction, queued: QueuedAlert, action: string, detail: string | null): void {
  const alert = loadAlert(transaction.database, queued);
  if (!alert) return;
  const { id: ref, session } = alert;
  const { status, reason, episode, message } = session;
  const at = transaction.context.now;
  saveEvent(transaction.database, session, {
    at,
    type: "alert",
    action,
    status,
    reason,
    episode,
    message,
    ref,
    detail,
  });
}

/** Queues an alert again that was refused or given up. */
export function retryAlert(transaction: Transaction, alertId: string): void {
  const queuedAlerts = requeueAlert(transaction.database, alertId, transaction.context.now);
  if (queuedAlerts.length === 0) throw new UserError("no alert with this id has been given up.", "not_found");
  for (const queued of queuedAlerts) {
    recordFate(transaction, queued, "queued", "Sent again by hand.");
    // While its alert counts as given up, a repeat of the same report would alert anew.
    const facts = transaction.facts(queued.key);
    if (facts?.shown?.givenUp && facts.shown.episode === queued.episode)
      transaction.rewrite({ ...facts, shown: { ...facts.shown, givenUp: false } });
  }
  transaction.queuedAlerts.push(...queuedAlerts);
}

/**
 * Stores what the outbox has done, in order. A write that fails is kept and tried again, so that a full disk neither
 * stops deliveries nor has one repeated.
 */
export class Records {
  readonly #writer: Writer;
  readonly #time: TimeSource;
  readonly #log: Logger;
  readonly #unstored: Write[] = [];
  #storing: Promise<void> | null = null;
  #cancelRetry: (() => void) | undefined;

  constructor(writer: Writer, time: TimeSource, log: Logger) {
    this.#writer = writer;
    this.#time = time;
    this.#log = log;
  }

  add(write: Write): void {
    this.#unstored.push(write);
    if (!this.#cancelRetry) this.#storing ??= this.#store();
  }

  /** Resolves when all that was added is stored, or storing has failed. */
  async stored(): Promise<void> {
    await this.#storing;
  }

  async stop(): Promise<void> {
    if (this.#unstored.length > 0) this.#storing ??= this.#store();
    await this.#storing;
    this.#cancelRetry?.();
  }

  async #store(): Promise<void> {
    this.#cancelRetry?.();
    this.#cancelRetry = undefined;
    try {
      while (this.#unstored.length > 0) {
        const count = await this.#writer.commit((transaction) => {
          const writes = this.#unstored.slice(0, WRITES_A_COMMIT);
          for (const write of writes) write(transaction);
          transaction.saveNow();
          return writes.length;
        });
        this.#unstored.splice(0, count);
      }
    } catch (err) {
      if (err !== this.#writer.fault) this.#log.error({ err }, "could not store what became of an alert; trying again");
      this.#cancelRetry = this.#time.after(RETRY_MS, () => {
        this.#storing ??= this.#store();
      });
    }
    this.#storing = null;
  }
}
