import type { Logger } from "pino";
import type { Instant } from "#rules";
import type { Clock } from "../clock.ts";
import { silenceMachine, silentAt } from "./heartbeats.ts";
import type { Transaction } from "./transaction.ts";
import type { Writer } from "./writer.ts";

/** The most sessions that one commit handles, so that reports are not kept waiting behind a long backlog. */
const ROUND_SESSIONS = 1000;
const RETRY_MS = 5000;

/** Sleeps until the next thing falls due, and does it: deadlines, holds, reminders, silence, leaving. */
export class Reconciler {
  readonly #writer: Writer;
  readonly #clock: Clock;
  readonly #log: Logger;
  #wakeAt: Instant = Number.POSITIVE_INFINITY;
  #cancel: (() => void) | undefined;
  #stopListening: (() => void) | undefined;

  constructor(writer: Writer, clock: Clock, log: Logger) {
    this.#writer = writer;
    this.#clock = clock;
    this.#log = log;
  }

  start(): void {
    this.#stopListening = this.#writer.on("committed", ({ sessions, machines }) => {
      for (const { dueAt } of sessions.values()) this.#wakeBy(dueAt);
      for (const machine of machines.values()) this.#wakeBy(silentAt(machine, this.#writer.listeningFrom));
    });
    // At the start, handle all that fell due while the gateway was down in one commit, before anyone is served. No
    // client then sees an expired wait as still waiting.
    this.#wake(Number.POSITIVE_INFINITY);
    this.#writer.flush();
  }

  stop(): void {
    this.#stopListening?.();
    this.#stopListening = undefined;
    this.#cancel?.();
  }

  /**
   * Sets the timer for the next thing due. Timers count elapsed time, so this must also be called after a step of the
   * clock.
   */
  replan(): void {
    const { board, machines } = this.#writer.state;
    let next = Number.POSITIVE_INFINITY;
    for (const { dueAt } of board.all()) next = Math.min(next, dueAt);
    for (const machine of machines.values()) next = Math.min(next, silentAt(machine, this.#writer.listeningFrom));
    this.#wakeAtExactly(next);
  }

  #wakeBy(instant: Instant): void {
    if (instant < this.#wakeAt) this.#wakeAtExactly(instant);
  }

  #wakeAtExactly(instant: Instant): void {
    this.#cancel?.();
    this.#wakeAt = instant;
    if (this.#stopListening && Number.isFinite(instant)) this.#cancel = this.#clock.at(instant, () => this.#wake());
  }

  #wake(most = ROUND_SESSIONS): void {
    this.#writer
      .commit((transaction) => this.#reconcile(transaction, most))
      .then(
        () => this.replan(),
        (err: unknown) => {
          if (err !== this.#writer.fault) this.#log.error({ err }, "could not do what fell due; trying again");
          this.#wakeAtExactly(this.#clock.now() + RETRY_MS);
        },
      );
  }

  #reconcile(transaction: Transaction, most: number): void {
    const { now, listeningFrom } = transaction.context;
    for (const name of this.#writer.state.machines.keys()) {
      if (silentAt(transaction.machine(name), listeningFrom) <= now) silenceMachine(transaction, name);
    }
    const due = [];
    for (const live of transaction.liveSessions()) if (live.dueAt <= now) due.push(live);
    for (const { facts } of due.sort((a, b) => a.dueAt - b.dueAt).slice(0, most))
      transaction.apply(facts, { kind: "time" });
  }
}
