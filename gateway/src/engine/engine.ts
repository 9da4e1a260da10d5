import {
  type AckCommand,
  type Batch,
  type BatchAnswer,
  type GatewayMessage,
  type Report,
  type ReportAnswer,
  type Resolution,
  type ResolveAnswer,
  type Session,
  STATUSES,
  type Summary,
  TIMING,
} from "@agentbeacon/contract";
import type { Logger } from "pino";
import { iso } from "#rules";
import { Clock, type TimeSource } from "../clock.ts";
import { Emitter } from "../emitter.ts";
import type { Destination, Feed, FeedEvents } from "../providers/provider.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { loadMachines } from "../store/machines.ts";
import { loadProgress } from "../store/sessions.ts";
import { takeBatch } from "./batches.ts";
import { Housekeeping } from "./housekeeping.ts";
import { takeAck, takeReport, takeResolution } from "./intake.ts";
import { Ledger } from "./ledger.ts";
import { Outbox, retryAlert } from "./outbox.ts";
import { Reconciler } from "./reconciler.ts";

/** A burst of reports costs each subscriber to `summary` one message in this time, not one a report. */
const SUMMARY_EVERY_MS = 100;

export interface EngineParts {
  database: Database;
  time: TimeSource;
  settings: Pick<Settings, "rules" | "quietHours" | "keepHistory">;
  destinations: Destination[];
  log: Logger;
}

/** The gateway without its sockets: what ingest calls, and what providers listen to. */
export class Engine extends Emitter<FeedEvents> implements Feed {
  readonly clock: Clock;
  readonly ledger: Ledger;
  readonly outboxes: Outbox[];
  readonly #reconciler: Reconciler;
  readonly #housekeeping: Housekeeping;
  #lastSummary = "";
  #cancelSummaryPause: (() => void) | undefined;
  #cancelPulse: (() => void) | undefined;

  constructor({ database, time, settings, destinations, log }: EngineParts) {
    super(log);
    const { setBacks } = loadMachines(database).find((machine) => machine.setBacks) ?? {};
    const clock = new Clock(time, loadProgress(database).lastTime, setBacks);
    const ledger = new Ledger({ database, clock, settings, destinations: destinations.map(({ name }) => name), log });
    const onFailingChange = (): void => this.#announceSummary();
    this.clock = clock;
    this.ledger = ledger;
    this.outboxes = destinations.map(
      (destination) => new Outbox({ destination, database, ledger, clock, log, onFailingChange }),
    );
    this.#reconciler = new Reconciler(ledger, clock, log);
    this.#housekeeping = new Housekeeping(ledger, clock, settings.keepHistory, log);
  }

  start(): void {
    this.ledger.load();
    this.ledger.followClock();
    this.ledger.on("session", (session) => this.emit("session", session));
    this.ledger.on("left", (left) => this.emit("left", left));
    this.ledger.on("alert", (alert) => this.emit("alert", alert));
    this.ledger.on("committed", () => this.#announceSummary());
    this.ledger.on("clockMoved", () => {
      this.emit("pulse", this.pulse());
      this.#reconciler.replan();
    });
    this.#lastSummary = JSON.stringify(this.summary());
    for (const outbox of this.outboxes) outbox.start();
    this.#reconciler.start();
    this.#planPulse();
  }

  async stop(): Promise<void> {
    this.#cancelPulse?.();
    this.#reconciler.stop();
    await Promise.all(this.outboxes.map((outbox) => outbox.stop()));
    await this.#housekeeping.stop();
    this.#cancelSummaryPause?.();
  }

  report(machine: string, report: Report): Promise<ReportAnswer> {
    return this.ledger.commit((transaction) => takeReport(transaction, machine, report));
  }

  observe(machine: string, batch: Batch): Promise<BatchAnswer> {
    return this.ledger.commit((transaction) => takeBatch(transaction, machine, batch));
  }

  resolve(handle: string, resolution: Resolution): Promise<ResolveAnswer> {
    return this.ledger.commit((transaction) => takeResolution(transaction, handle, resolution));
  }

  acknowledge(command: AckCommand): Promise<Session[]> {
    return this.ledger.commit((transaction) => takeAck(transaction, command));
  }

  retryAlert(alertId: string): Promise<void> {
    return this.ledger.commit((transaction) => retryAlert(transaction, alertId));
  }

  sessions(): Session[] {
    return this.ledger.memory.board.sessions();
  }

  summary(): Summary {
    const counts = this.ledger.memory.board.counts();
    const status = STATUSES.find((candidate) => counts[candidate] > 0) ?? null;
    // A gateway that cannot store a report cannot alert on it either.
    const deliveryFailing = this.ledger.fault !== null || this.outboxes.some(({ failing }) => failing);
    return { v: 1, status, counts, deliveryFailing };
  }

  pulse(): GatewayMessage {
    const { now, wallNow, quiet } = this.ledger.context();
    return { v: 1, online: true, time: iso(now), quiet, utcOffset: 0 - new Date(wallNow).getTimezoneOffset() };
  }

  #announceSummary(): void {
    if (this.#cancelSummaryPause) return;
    const summary = this.summary();
    if (JSON.stringify(summary) === this.#lastSummary) return;
    this.#lastSummary = JSON.stringify(summary);
    this.#cancelSummaryPause = this.clock.source.after(SUMMARY_EVERY_MS, () => {
      this.#cancelSummaryPause = undefined;
      this.#announceSummary();
    });
    this.emit("summary", summary);
  }

  /** The idle gateway's only timer. Everything else that recurs rides on it. */
  #planPulse(): void {
    this.#cancelPulse = this.clock.source.after(TIMING.heartbeatMs, () => {
      this.#planPulse();
      this.ledger.followClock();
      this.emit("pulse", this.pulse());
      this.#announceSummary();
      this.#reconciler.replan();
      this.#housekeeping.pulse();
    });
  }
}
