import { setMaxListeners } from "node:events";
import { type Alert, formatDuration, type ProviderHealth } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { type Mute, mutedUntil } from "#rules";
import type { Clock } from "../../clock.ts";
import type { Attempt, Destination } from "../../providers/provider.ts";
import type { Database } from "../../store/database.ts";
import { loadKept, saveKept, type Trouble } from "../../store/kept.ts";
import { loadAlert, loadQueuedAlerts, type QueuedAlert } from "../../store/outbox.ts";
import { loadSession } from "../../store/sessions.ts";
import type { Transaction } from "../transaction.ts";
import type { Writer } from "../writer.ts";
import { Budget } from "./budget.ts";
import type { Line, Offer } from "./line.ts";
import { Offers } from "./offers.ts";
import { type Chosen, Pace } from "./pace.ts";
import { PhoneLine } from "./phone-line.ts";
import { Records } from "./records.ts";
import { SessionLine } from "./session-line.ts";
import { summaryOf } from "./summary.ts";

/** Delivery is failing once an alert has waited for longer than this. */
const FAILING_AFTER_MS = 30_000;
/**
 * On a clean stop, attempts under way get this long to finish, so that an alert that arrives is not sent again after
 * the restart.
 */
const STOP_GRACE_MS = 3000;

const SLOW: Trouble = {
  why: "it takes them more slowly than they come",
  remedy: "Stop whatever sends so many, or mute it with `agentbeacon mute`.",
};
const BUG: Trouble = { why: "the gateway met an error", remedy: "The gateway's log has the details." };

interface OutboxParts {
  destination: Destination;
  database: Database;
  writer: Writer;
  clock: Clock;
  log: Logger;
  onFailingChange(): void;
}

/** Takes stored alerts to one destination, at least once. */
export class Outbox {
  /** Whether alerts are not arriving. It follows from what is stored, so a restart does not change it. */
  failing = false;
  readonly #parts: OutboxParts;
  readonly #line: Line;
  readonly #budget: Budget | null;
  readonly #offers: Offers;
  readonly #records: Records;
  readonly #pace = new Pace();
  readonly #underWay = new Set<Promise<void>>();
  readonly #abort = new AbortController();
  #running = false;
  #mutes: readonly Mute[] = [];
  /** Why the last attempt failed, until one is taken. */
  #trouble: Trouble | null = null;
  /** The same for the last refusal, which is stored. */
  #refusal: Trouble | null;
  #cancelWake: (() => void) | undefined;

  constructor(parts: OutboxParts) {
    const { destination, database, writer, clock, log } = parts;
    const { name } = destination;
    const now = (): number => clock.now();
    const budget = destination.phone ? new Budget(loadKept(database, `budget of ${name}`), now) : null;
    this.#parts = parts;
    this.#budget = budget;
    this.#refusal = loadKept(database, `refusal by ${name}`) ?? null;
    this.#line = budget ? new PhoneLine(budget, now) : new SessionLine(() => this.#offers.oldest);
    this.#records = new Records(writer, clock.source, log);
    this.#offers = new Offers({
      ...{ name, database, clock, budget, line: this.#line, records: this.#records },
      mutedUntil: (offer) => mutedUntil(writer.state.mutes, writer.state.board.get(offer.key)?.facts ?? offer, now()),
      onReady: () => this.#proceed(),
      onGone: (offer) => this.#pace.forget(offer),
    });
  }

  get pending(): number {
    return this.#offers.pending;
  }

  get idle(): boolean {
    return this.#underWay.size === 0;
  }

  health(): ProviderHealth {
    const { name } = this.#parts.destination;
    if (!this.failing) return { name, state: "ok", detail: "No delivery is failing." };
    const { why, remedy } = this.#trouble ?? this.#refusal ?? this.#offers.refusal ?? SLOW;
    const waiting = this.pending === 0 ? "" : ` ${this.pending} ${this.pending === 1 ? "is" : "are"} waiting.`;
    return { name, state: "failing", detail: `Alerts are not arriving: ${why}.${waiting}`, remedy };
  }

  start(): void {
    const { writer, database } = this.#parts;
    setMaxListeners(0, this.#abort.signal);
    writer.on("committed", (transaction) => this.#follow(transaction));
    writer.on("clockMoved", (move) => {
      this.#offers.moveTimes(move);
      this.#proceed();
    });
    for (const queued of loadQueuedAlerts(database)) this.#add(queued);
    this.#running = true;
    this.#proceed();
  }

  async stop(): Promise<void> {
    this.#running = false;
    this.#cancelWake?.();
    const cancel = this.#parts.clock.source.after(STOP_GRACE_MS, () => this.#abort.abort());
    await Promise.all(this.#underWay);
    cancel();
    this.#offers.refused.stop();
    await this.#records.stop();
  }

  /** Sends an alert that is not stored, whatever the pace. If it goes through, all that waits is offered at once. */
  async test(alert: Alert, signal: AbortSignal): Promise<Attempt> {
    const attempt = await this.#parts.destination.deliver(alert, signal);
    if (attempt.outcome === "refused") this.#noteTrouble(attempt);
    if (attempt.outcome === "delivered") this.recover();
    this.#proceed();
    await Promise.all(this.#underWay);
    return attempt;
  }

  /** The destination is known to work. */
  recover(): void {
    if (this.#refusal) this.#budget?.forgive();
    this.#noteTrouble(null);
    this.#pace.reset(this.#parts.clock.source.monotonic());
    this.#offers.refused.release();
    this.#proceed();
  }

  #add(queued: QueuedAlert): void {
    const { destination, writer, database, clock } = this.#parts;
    if (queued.destination !== destination.name) return;
    // A question may still be open in a session that a full board has pushed off.
    const facts =
      writer.state.board.get(queued.key)?.facts ??
      (queued.type === "needs_attention" ? loadSession(database, queued.key, clock.now()) : undefined);
    this.#offers.add(queued, facts);
  }

  #follow({ queuedAlerts, changes, repeated }: Transaction): void {
    for (const { facts } of changes) this.#offers.follow(facts);
    for (const key of repeated) this.#offers.hearAgain(key);
    for (const queued of queuedAlerts) this.#add(queued);
    this.#proceed();
  }

  /** Starts the attempts that may start, and sleeps until something more may. */
  #proceed(): void {
    if (!this.#running) return;
    const { clock, destination, writer } = this.#parts;
    const pace = this.#pace;
    if (writer.state.mutes !== this.#mutes) this.#offers.dropMuted();
    this.#mutes = writer.state.mutes;

    const time = clock.source.monotonic();
    // A phone gets one at a time, so that its rate limit never refuses several at once.
    const most = destination.phone ? 1 : pace.atOnce(time);
    while (this.#underWay.size < most) {
      const parcel = pace.choose(this.#line, time);
      if (!parcel) break;
      const attempt = this.#attempt(parcel).finally(() => {
        this.#underWay.delete(attempt);
        this.#proceed();
      });
      this.#underWay.add(attempt);
    }

    const now = clock.now();
    const failsIn = this.#line.dueSince() + FAILING_AFTER_MS + 1 - now;
    const sleep = Math.min(pace.nextAt(time) - time, this.#line.opensAt() - now, failsIn > 0 ? failsIn : Infinity);
    this.#cancelWake?.();
    this.#cancelWake = Number.isFinite(sleep) ? clock.source.after(Math.ceil(sleep), () => this.#proceed()) : undefined;

    const failing = failsIn <= 0 || this.#refusal !== null || this.#offers.refusal !== null;
    if (failing === this.failing) return;
    this.failing = failing;
    this.#parts.onFailingChange();
  }

  async #send(offers: Offer[]): Promise<Attempt> {
    const { destination, database, writer, log } = this.#parts;
    const { signal } = this.#abort;
    const [offer] = offers as [Offer];
    // Whether it makes a sound depends on when it arrives, which may be long after it was raised.
    const { quiet } = writer.context();
    try {
      if (destination.phone && offer.state === "shown") return await destination.phone.withdraw(offer.id, signal);
      if (destination.phone && offers.length > 1)
        return await destination.phone.summarise(summaryOf(database, offers, quiet), signal);
      const alert = loadAlert(database, offer);
      if (!alert) return { outcome: "delivered" };
      return await destination.deliver(
        { ...alert, silent: quiet || offer.over, ...(offer.over && { over: true }) },
        signal,
      );
    } catch (err) {
      log.error({ err }, "could not handle an alert; trying again");
      return { outcome: "retry", ...BUG };
    }
  }

  async #attempt(parcel: Chosen): Promise<void> {
    const { offer, summarised, turn } = parcel;
    const { clock } = this.#parts;
    const pace = this.#pace;
    const { round } = pace;
    const offers = summarised?.() ?? [offer];
    const [isFirst, isWithdrawal] = [offer.triedAt === -Infinity, offer.state === "shown"];
    for (const each of offers) each.busy = true;
    const attempt = await this.#send(offers);
    if (attempt.outcome !== "delivered" && this.#abort.signal.aborted) return;

    const time = clock.source.monotonic();
    for (const each of offers) each.busy = false;
    offer.triedAt = time;
    // A server that is too old for withdrawals refuses them, which says nothing of its alerts.
    if (!isWithdrawal || attempt.outcome === "retry")
      this.#noteTrouble(attempt.outcome === "delivered" ? null : attempt);
    if (attempt.outcome === "delivered") {
      pace.taken(offer, time);
      this.#offers.delivered(offers);
      if (!isWithdrawal) this.#offers.refused.hurry();
    } else if (attempt.outcome === "refused") {
      if (isWithdrawal) this.#parts.log.info(`${this.#parts.destination.name}: no withdrawal, as ${attempt.why}.`);
      else pace.refused(parcel, round, time);
      this.#offers.refuse(offers, { why: attempt.why, remedy: attempt.remedy });
    } else {
      if (!attempt.cause) pace.blame(offer);
      if (attempt.cause === "limit") pace.limited(round, time);
      else if (!turn) pace.pause(offer, round, time);
      if (attempt.retryAfterMs) pace.close(attempt.retryAfterMs, time);
      this.#offers.retry(offers, attempt.why, isFirst);
    }
    if (attempt.outcome !== "delivered") {
      this.#offers.dropMuted(offers);
      this.#offers.expire(attempt.why, clock.now());
    }
    await this.#records.stored();
  }

  /** Logs a new cause, and stores whether the last attempt was refused. Null is for an attempt that was taken. */
  #noteTrouble(attempt: Exclude<Attempt, { outcome: "delivered" }> | null): void {
    const { destination, log } = this.#parts;
    const { name } = destination;
    const trouble = attempt && { why: attempt.why, remedy: attempt.remedy };
    if (trouble && trouble.why !== this.#trouble?.why) {
      const asked = attempt.outcome === "retry" && attempt.retryAfterMs;
      log.warn(
        `${name}: ${trouble.why}${asked ? `, and asks to wait ${formatDuration(asked)}` : ""}. ${trouble.remedy}`,
      );
    }
    this.#trouble = trouble;
    if (attempt?.outcome === "retry" || trouble?.why === this.#refusal?.why) return;
    this.#refusal = trouble;
    this.#records.add(({ database }) => saveKept(database, `refusal by ${name}`, trouble));
  }
}
