import {
  type AckCommand,
  type Batch,
  type BatchAnswer,
  type GatewayMessage,
  type MuteRequest,
  type MutesAnswer,
  type Report,
  type ReportAnswer,
  type Resolution,
  type ResolveAnswer,
  type Session,
  type SessionRecord,
  STATUSES,
  type Summary,
  type TestAlertAnswer,
  TIMING,
  type UnmuteRequest,
  type UserError,
} from "@agentbeacon/contract";
import type { Logger } from "pino";
import { type ClockMove, type Facts, iso, viewOf } from "#rules";
import { Clock, type TimeSource } from "../clock.ts";
import { Emitter } from "../emitter.ts";
import type { Delivery, Destination, Feed, FeedEvents } from "../providers/provider.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import { loadMachines, type Machine } from "../store/machines.ts";
import { loadProgress, loadSession } from "../store/sessions.ts";
import { Asks } from "./asks.ts";
import { takeBatch } from "./batches.ts";
import { Desktops } from "./desktops.ts";
import { Housekeeping } from "./housekeeping.ts";
import { takeAck, takeEpisodeAck, takeReport, takeResolution, unacknowledgedIn } from "./intake.ts";
import { MachineLinks } from "./machine-links.ts";
import { mutesAnswer, takeMute, takeUnmute } from "./mutes.ts";
import { Outbox } from "./outbox/outbox.ts";
import { retryAlert } from "./outbox/records.ts";
import { Reconciler } from "./reconciler.ts";
import { testAlert } from "./test-alert.ts";
import { Writer } from "./writer.ts";

/** A burst of reports costs each subscriber to `summary` one message in this time, not one a report. */
const SUMMARY_EVERY_MS = 100;

export interface EngineParts {
  database: Database;
  time: TimeSource;
  settings: Pick<Settings, "rules" | "quietHours" | "keepHistory">;
  destinations?: Destination[];
  log: Logger;
}

/** The gateway without its sockets: what the routes call, and what providers listen to. */
export class Engine extends Emitter<FeedEvents & { clockMoved: ClockMove }> implements Feed {
  readonly clock: Clock;
  readonly links = new MachineLinks();
  readonly asks: Asks;
  readonly #database: Database;
  readonly #log: Logger;
  readonly #writer: Writer;
  readonly #destinations: Destination[] = [];
  readonly #outboxes: Outbox[] = [];
  readonly #desktops: Desktops;
  readonly #reconciler: Reconciler;
  readonly #housekeeping: Housekeeping;
  #started = false;
  #lastSummary = "";
  #cancelSummaryPause: (() => void) | undefined;
  #cancelPulse: (() => void) | undefined;

  constructor({ database, time, settings, destinations = [], log }: EngineParts) {
    super(log);
    const { setBacks } = loadMachines(database).find((machine) => machine.setBacks) ?? {};
    const clock = new Clock(time, loadProgress(database).lastTime, setBacks);
    const writer = new Writer({ database, clock, settings, destinations: this.#destinations, log });
    this.clock = clock;
    this.#database = database;
    this.#log = log;
    this.#writer = writer;
    this.asks = new Asks(writer, this.links, time);
    this.#desktops = new Desktops(writer, this.links, time);
    this.#reconciler = new Reconciler(writer, clock, log);
    this.#housekeeping = new Housekeeping(writer, clock, settings.keepHistory, log);
    for (const destination of destinations) this.addDestination(destination);
  }

  /** Gives the destination an outbox, which takes every alert to it. */
  addDestination(destination: Destination): Delivery {
    const outbox = new Outbox({
      destination,
      database: this.#database,
      writer: this.#writer,
      clock: this.clock,
      log: this.#log,
      onFailingChange: () => this.#announceSummary(),
    });
    this.#destinations.push(destination);
    this.#outboxes.push(outbox);
    if (this.#started) outbox.start();
    return outbox;
  }

  start(): void {
    this.#writer.load();
    this.asks.start();
    this.#desktops.start();
    this.#writer.followClock();
    this.#writer.on("session", (session) => this.emit("session", session));
    this.#writer.on("left", (left) => this.emit("left", left));
    this.#writer.on("alert", (alert) => this.emit("alert", alert));
    this.#writer.on("committed", () => this.#announceSummary());
    this.#writer.on("clockMoved", (move) => {
      this.emit("pulse", this.pulse());
      this.#reconciler.replan();
      this.emit("clockMoved", move);
    });
    this.#lastSummary = JSON.stringify(this.summary());
    for (const outbox of this.#outboxes) outbox.start();
    this.#started = true;
    this.#reconciler.start();
    this.#planPulse();
  }

  async stop(): Promise<void> {
    this.#cancelPulse?.();
    this.#reconciler.stop();
    this.#desktops.stop();
    await Promise.all(this.#outboxes.map((outbox) => outbox.stop()));
    await this.#housekeeping.stop();
    this.#cancelSummaryPause?.();
  }

  report(machine: string, report: Report): Promise<ReportAnswer> {
    return this.#writer.commit((transaction) => takeReport(transaction, machine, report));
  }

  observe(machine: string, batch: Batch): Promise<BatchAnswer> {
    return this.#writer.commit((transaction) => takeBatch(transaction, machine, batch));
  }

  resolve(handle: string, resolution: Resolution): Promise<ResolveAnswer> {
    return this.#writer.commit((transaction) => takeResolution(transaction, handle, resolution));
  }

  acknowledge(command: AckCommand): Promise<Session[]> {
    return this.#writer.commit((transaction) => takeAck(transaction, command));
  }

  acknowledgeEpisode(episode: number): Promise<void> {
    return this.#writer.commit((transaction) => takeEpisodeAck(transaction, episode));
  }

  /** Changes nothing, and is refused where `acknowledgeEpisode` would be. */
  checkEpisode(episode: number): Promise<void> {
    return this.#writer.commit((transaction) => void unacknowledgedIn(transaction, episode));
  }

  mute(request: MuteRequest): Promise<MutesAnswer> {
    return this.#writer.commit((transaction) => takeMute(transaction, request));
  }

  unmute(request: UnmuteRequest): Promise<MutesAnswer> {
    return this.#writer.commit((transaction) => takeUnmute(transaction, request));
  }

  mutes(): MutesAnswer {
    return mutesAnswer(this.#writer.state.mutes, this.clock.now());
  }

  retryAlert(alertId: string): Promise<void> {
    return this.#writer.commit((transaction) => retryAlert(transaction, alertId));
  }

  sessions(): Session[] {
    return this.#writer.state.board.sessions();
  }

  /** Whether the session is on the board, or has left it with something still due. */
  isLive(key: string): boolean {
    return this.#writer.state.board.get(key) !== undefined;
  }

  /** The facts of every live session. */
  liveFacts(): Facts[] {
    return [...this.#writer.state.board.all()].map(({ facts }) => facts);
  }

  /** A session on the board or in history, or null if there is none with this key. */
  findSession(key: string): SessionRecord | null {
    const live = this.#writer.state.board.get(key);
    const facts = live?.facts ?? loadSession(this.#database, key, this.clock.now());
    const session = facts && viewOf(facts);
    return session ? { session, onBoard: Boolean(live?.session) } : null;
  }

  /** Every work machine that has been heard, by name. */
  get machines(): ReadonlyMap<string, Machine> {
    return this.#writer.state.machines;
  }

  /** Why nothing can be stored at present, or null. */
  get storageFault(): UserError | null {
    return this.#writer.fault;
  }

  /** For a fault that was found outside a commit, such as a deleted database file. */
  set storageFault(fault: UserError) {
    this.#writer.fault = fault;
  }

  get hasDestination(): boolean {
    return this.#destinations.length > 0;
  }

  get pendingAlerts(): number {
    return this.#outboxes.reduce((sum, { pending }) => sum + pending, 0);
  }

  /** No commit is waiting and no delivery is under way. */
  get idle(): boolean {
    return this.#writer.idle && this.#outboxes.every(({ idle }) => idle);
  }

  async sendTestAlert(machine: string, signal: AbortSignal): Promise<TestAlertAnswer> {
    if (!this.hasDestination)
      return {
        delivered: false,
        detail: "The gateway has no AGENTBEACON_WEBHOOK_URL, and no topic from `agentbeacon phone`.",
      };
    const { now, quiet } = this.#writer.context();
    for (const outbox of this.#outboxes) {
      const attempt = await outbox.test(testAlert(machine, now, quiet), signal);
      if (attempt.outcome !== "delivered")
        return { delivered: false, detail: `The webhook did not take it: ${attempt.why}. ${attempt.remedy}` };
    }
    return { delivered: true, detail: "The webhook took it." };
  }

  summary(): Summary {
    const counts = this.#writer.state.board.counts();
    const status = STATUSES.find((candidate) => counts[candidate] > 0) ?? null;
    // A gateway that cannot store a report cannot alert on it either.
    const deliveryFailing = this.#writer.fault !== null || this.#outboxes.some(({ failing }) => failing);
    const mutedUntil = this.mutes().mutes.find(({ key, project }) => key === null && project === null)?.until;
    return { v: 1, status, counts, deliveryFailing, ...(mutedUntil && { mutedUntil }) };
  }

  pulse(): GatewayMessage {
    const { now, wallNow, quiet } = this.#writer.context();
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

  /** The pulse is an idle gateway's only timer: every other recurring job is run from it. */
  #planPulse(): void {
    this.#cancelPulse = this.clock.source.after(TIMING.heartbeatMs, () => {
      this.#planPulse();
      this.#writer.followClock();
      this.emit("pulse", this.pulse());
      this.#announceSummary();
      this.#reconciler.replan();
      this.#housekeeping.pulse();
    });
  }
}
