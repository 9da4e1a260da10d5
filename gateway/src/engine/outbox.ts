import { setMaxListeners } from "node:events";
import { type Alert, type ProviderHealth, UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { type ClockMove, type Instant, movePast } from "#rules";
import type { Clock } from "../clock.ts";
import type { Attempt, Destination } from "../providers/provider.ts";
import type { Database } from "../store/database.ts";
import { saveEvent } from "../store/history.ts";
import { closeParcel, loadAlert, loadPendingParcels, type Parcel, reopenParcels } from "../store/outbox.ts";
import { FairQueue } from "./fair-queue.ts";
import type { Ledger } from "./ledger.ts";
import type { Transaction } from "./transaction.ts";

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const GIVE_UP_AFTER_MS = 24 * 3_600_000;
const ATTEMPTS_AT_ONCE = 16;
/** One failed attempt is a hiccup. */
const FAILING_AFTER_ATTEMPTS = 2;
/** On a clean stop, attempts under way get this long, so that what arrives is not sent again. */
const STOP_GRACE_MS = 3000;

/** One session's alerts, which keep their order. */
interface Lane {
  key: string;
  parcels: Parcel[];
  failures: number;
  /** The first one's fate, when it could not be stored. It is not sent again for that. */
  settled: Attempt | null;
  cancelRetry?: () => void;
}

/** A key is the machine, the agent and the session's id, with colons between. */
const agentOf = ({ key }: Lane): string => key.slice(0, key.lastIndexOf(":"));

interface OutboxParts {
  destination: Destination;
  database: Database;
  ledger: Ledger;
  clock: Clock;
  log: Logger;
  onFailingChange(): void;
}

function record(transaction: Transaction, { id, session }: Alert, action: string, detail: string | null): void {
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
    ref: id,
    detail,
  });
}

/** Puts an alert that was given up back on its way. */
export function retryAlert(transaction: Transaction, alertId: string): void {
  const parcels = reopenParcels(transaction.database, alertId, transaction.context.now);
  if (parcels.length === 0) throw new UserError("no alert with this id has been given up.", "not_found");
  for (const parcel of parcels)
    record(transaction, loadAlert(transaction.database, parcel), "queued", "Sent again by hand.");
  transaction.parcels.push(...parcels);
}

/** Takes stored alerts to one destination, at least once. */
export class Outbox {
  readonly #parts: OutboxParts;
  readonly #lanes = new Map<string, Lane>();
  /** Lanes whose turn it is: those that hold a `needs_attention`, and the rest. */
  readonly #ready = { urgent: new FairQueue(agentOf), other: new FairQueue(agentOf) };
  readonly #underWay = new Set<Promise<void>>();
  readonly #failingLanes = new Set<Lane>();
  readonly #abort = new AbortController();
  #running = false;
  #pausedUntil: Instant = 0;
  #lastFailure = "";
  #lastWasGivenUp = false;

  constructor(parts: OutboxParts) {
    this.#parts = parts;
  }

  get failing(): boolean {
    return this.#failingLanes.size > 0 || this.#lastWasGivenUp;
  }

  get pending(): number {
    return [...this.#lanes.values()].reduce((sum, lane) => sum + lane.parcels.length, 0);
  }

  get idle(): boolean {
    return this.#underWay.size === 0;
  }

  health(): ProviderHealth {
    const { name, remedy } = this.#parts.destination;
    if (!this.failing) return { name, state: "ok", detail: "No delivery is failing." };
    return { name, state: "failing", detail: `Alerts are not arriving: ${this.#lastFailure}.`, remedy };
  }

  start(): void {
    setMaxListeners(0, this.#abort.signal);
    this.#running = true;
    this.#parts.ledger.on("parcel", (parcel) => this.#add(parcel));
    this.#parts.ledger.on("clockMoved", (move) => this.#moveTimes(move));
    for (const parcel of loadPendingParcels(this.#parts.database)) this.#add(parcel);
  }

  async stop(): Promise<void> {
    this.#running = false;
    for (const lane of this.#lanes.values()) lane.cancelRetry?.();
    const cancel = this.#parts.clock.source.after(STOP_GRACE_MS, () => this.#abort.abort());
    await Promise.all(this.#underWay);
    cancel();
  }

  #moveTimes(move: ClockMove): void {
    this.#pausedUntil = this.#pausedUntil > move.from ? this.#pausedUntil + move.by : 0;
    for (const { parcels } of this.#lanes.values()) for (const parcel of parcels) parcel.at = movePast(parcel.at, move);
  }

  #add(parcel: Parcel): void {
    if (parcel.destination !== this.#parts.destination.name) return;
    const known = this.#lanes.get(parcel.key);
    const lane = known ?? { key: parcel.key, parcels: [], failures: 0, settled: null };
    lane.parcels.push(parcel);
    this.#lanes.set(lane.key, lane);
    if (!known || (parcel.urgent && this.#ready.other.delete(lane))) this.#enqueue(lane);
  }

  #enqueue(lane: Lane): void {
    this.#ready[lane.parcels.some(({ urgent }) => urgent) ? "urgent" : "other"].add(lane);
    this.#pump();
  }

  #retryAt(lane: Lane, instant: Instant): void {
    if (this.#running) lane.cancelRetry = this.#parts.clock.at(instant, () => this.#enqueue(lane));
  }

  #pump(): void {
    while (this.#running && this.#underWay.size < ATTEMPTS_AT_ONCE) {
      const lane = this.#ready.urgent.take() ?? this.#ready.other.take();
      if (!lane) return;
      if (this.#parts.clock.now() < this.#pausedUntil) {
        this.#retryAt(lane, this.#pausedUntil);
        continue;
      }
      const attempt = this.#advance(lane)
        .catch((err: unknown) => {
          if (err !== this.#parts.ledger.fault)
            this.#parts.log.error({ err }, "could not handle an alert; trying again");
          this.#lastFailure = "the gateway met an error, which is in its log";
          this.#backOff(lane);
        })
        .finally(() => {
          this.#underWay.delete(attempt);
          this.#parts.onFailingChange();
          this.#pump();
        });
      this.#underWay.add(attempt);
    }
  }

  #backOff(lane: Lane): void {
    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** lane.failures++, LONGEST_BACKOFF_MS);
    this.#retryAt(lane, this.#parts.clock.now() + backoff);
    if (lane.failures >= FAILING_AFTER_ATTEMPTS) this.#failingLanes.add(lane);
  }

  #worthRetrying({ at }: Parcel, { session }: Alert): boolean {
    const current = this.#parts.ledger.memory.board.get(session.key)?.session;
    const stillOpen =
      current?.episode === session.episode && current.status === "needs_attention" && !current.acknowledged;
    return stillOpen || this.#parts.clock.now() - at < GIVE_UP_AFTER_MS;
  }

  async #advance(lane: Lane): Promise<void> {
    const { destination, database, ledger, clock, log } = this.#parts;
    const parcel = lane.parcels[0] as Parcel;
    const alert = loadAlert(database, parcel);
    const attempt = lane.settled ?? (await destination.deliver(alert, this.#abort.signal));
    if (attempt.outcome !== "delivered") {
      if (this.#abort.signal.aborted) return;
      if (attempt.why !== this.#lastFailure)
        log.warn({ alert: alert.id }, `${destination.name}: ${attempt.why}. ${destination.remedy}`);
      this.#lastFailure = attempt.why;
    }
    if (attempt.outcome === "retry" && this.#worthRetrying(parcel, alert)) {
      if (attempt.retryAfterMs)
        this.#pausedUntil = clock.now() + Math.min(attempt.retryAfterMs, LONGEST_RETRY_AFTER_MS);
      if (lane.failures === 0)
        await ledger.commit((transaction) => record(transaction, alert, "retrying", attempt.why));
      this.#backOff(lane);
      return;
    }

    lane.settled = attempt;
    await ledger.commit((transaction) => close(transaction, parcel, alert, attempt));
    this.#lastWasGivenUp = attempt.outcome !== "delivered";
    this.#failingLanes.delete(lane);
    if (!this.failing) this.#lastFailure = "";
    lane.parcels.shift();
    lane.failures = 0;
    lane.settled = null;
    if (lane.parcels.length > 0) this.#enqueue(lane);
    else this.#lanes.delete(lane.key);
  }
}

function close(transaction: Transaction, parcel: Parcel, alert: Alert, attempt: Attempt): void {
  if (attempt.outcome === "delivered") {
    closeParcel(transaction.database, parcel, "delivered");
    record(transaction, alert, "delivered", null);
    return;
  }
  closeParcel(transaction.database, parcel, "given_up");
  record(transaction, alert, "given_up", attempt.outcome === "retry" ? `For 24 hours, ${attempt.why}` : attempt.why);
  const facts = transaction.facts(parcel.key);
  if (facts && !alert.reminder) transaction.apply(facts, { kind: "given_up", episode: alert.session.episode });
}
