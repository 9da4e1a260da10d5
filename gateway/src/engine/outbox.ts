import { setMaxListeners } from "node:events";
import { type Alert, type ProviderHealth, UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { type ClockMove, type Instant, movePast } from "#rules";
import type { Clock } from "../clock.ts";
import type { Attempt, Destination } from "../providers/provider.ts";
import type { Database } from "../store/database.ts";
import { saveEvent } from "../store/history.ts";
import { closeQueuedAlert, loadAlert, loadQueuedAlerts, type QueuedAlert, requeueAlert } from "../store/outbox.ts";
import { FairQueue } from "./fair-queue.ts";
import type { Transaction } from "./transaction.ts";
import type { Writer } from "./writer.ts";

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const GIVE_UP_AFTER_MS = 24 * 3_600_000;
const ATTEMPTS_AT_ONCE = 16;
/** Delivery is reported as failing only after this many failed attempts, since a single one is common. */
const FAILING_AFTER_ATTEMPTS = 2;
/**
 * On a clean stop, attempts under way get this long to finish, so that an alert that arrives is not sent again after
 * the restart.
 */
const STOP_GRACE_MS = 3000;

/** One session's alerts, which keep their order. */
interface SessionQueue {
  key: string;
  alerts: QueuedAlert[];
  failures: number;
  /**
   * The final outcome of the first alert, until it is stored. If storing fails, that is retried without sending the
   * alert again.
   */
  unstoredOutcome: Attempt | null;
  cancelRetry?: () => void;
}

/**
 * The machine and the agent of a queue. A session's key is the machine, the agent and the session's id, with colons
 * between.
 */
const agentOf = ({ key }: SessionQueue): string => key.slice(0, key.lastIndexOf(":"));

interface OutboxParts {
  destination: Destination;
  database: Database;
  writer: Writer;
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

/** Queues an alert again that was given up. */
export function retryAlert(transaction: Transaction, alertId: string): void {
  const queuedAlerts = requeueAlert(transaction.database, alertId, transaction.context.now);
  if (queuedAlerts.length === 0) throw new UserError("no alert with this id has been given up.", "not_found");
  for (const queued of queuedAlerts)
    record(transaction, loadAlert(transaction.database, queued), "queued", "Sent again by hand.");
  transaction.queuedAlerts.push(...queuedAlerts);
}

/** Takes stored alerts to one destination, at least once. */
export class Outbox {
  readonly #parts: OutboxParts;
  readonly #queues = new Map<string, SessionQueue>();
  /** The queues that are ready for an attempt. Those that hold a `needs_attention` go first, and agents take turns. */
  readonly #ready = { urgent: new FairQueue(agentOf), other: new FairQueue(agentOf) };
  readonly #underWay = new Set<Promise<void>>();
  readonly #failingQueues = new Set<SessionQueue>();
  readonly #abort = new AbortController();
  #running = false;
  #pausedUntil: Instant = 0;
  #lastFailure = "";
  #lastWasGivenUp = false;

  constructor(parts: OutboxParts) {
    this.#parts = parts;
  }

  get failing(): boolean {
    return this.#failingQueues.size > 0 || this.#lastWasGivenUp;
  }

  get pending(): number {
    return [...this.#queues.values()].reduce((sum, queue) => sum + queue.alerts.length, 0);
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
    this.#parts.writer.on("queued", (queued) => this.#add(queued));
    this.#parts.writer.on("clockMoved", (move) => this.#moveTimes(move));
    for (const queued of loadQueuedAlerts(this.#parts.database)) this.#add(queued);
  }

  async stop(): Promise<void> {
    this.#running = false;
    for (const queue of this.#queues.values()) queue.cancelRetry?.();
    const cancel = this.#parts.clock.source.after(STOP_GRACE_MS, () => this.#abort.abort());
    await Promise.all(this.#underWay);
    cancel();
  }

  #moveTimes(move: ClockMove): void {
    this.#pausedUntil = this.#pausedUntil > move.from ? this.#pausedUntil + move.by : 0;
    for (const { alerts } of this.#queues.values()) for (const queued of alerts) queued.at = movePast(queued.at, move);
  }

  #add(queued: QueuedAlert): void {
    if (queued.destination !== this.#parts.destination.name) return;
    const known = this.#queues.get(queued.key);
    const queue = known ?? { key: queued.key, alerts: [], failures: 0, unstoredOutcome: null };
    queue.alerts.push(queued);
    this.#queues.set(queue.key, queue);
    if (!known || (queued.urgent && this.#ready.other.delete(queue))) this.#enqueue(queue);
  }

  #enqueue(queue: SessionQueue): void {
    this.#ready[queue.alerts.some(({ urgent }) => urgent) ? "urgent" : "other"].add(queue);
    this.#startAttempts();
  }

  #retryAt(queue: SessionQueue, instant: Instant): void {
    if (this.#running) queue.cancelRetry = this.#parts.clock.at(instant, () => this.#enqueue(queue));
  }

  #startAttempts(): void {
    while (this.#running && this.#underWay.size < ATTEMPTS_AT_ONCE) {
      const queue = this.#ready.urgent.take() ?? this.#ready.other.take();
      if (!queue) return;
      if (this.#parts.clock.now() < this.#pausedUntil) {
        this.#retryAt(queue, this.#pausedUntil);
        continue;
      }
      const attempt = this.#attemptFirst(queue)
        .catch((err: unknown) => {
          if (err !== this.#parts.writer.fault)
            this.#parts.log.error({ err }, "could not handle an alert; trying again");
          this.#lastFailure = "the gateway met an error, which is in its log";
          this.#backOff(queue);
        })
        .finally(() => {
          this.#underWay.delete(attempt);
          this.#parts.onFailingChange();
          this.#startAttempts();
        });
      this.#underWay.add(attempt);
    }
  }

  #backOff(queue: SessionQueue): void {
    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** queue.failures++, LONGEST_BACKOFF_MS);
    this.#retryAt(queue, this.#parts.clock.now() + backoff);
    if (queue.failures >= FAILING_AFTER_ATTEMPTS) this.#failingQueues.add(queue);
  }

  #worthRetrying({ at }: QueuedAlert, { session }: Alert): boolean {
    const current = this.#parts.writer.state.board.get(session.key)?.session;
    const stillOpen =
      current?.episode === session.episode && current.status === "needs_attention" && !current.acknowledged;
    return stillOpen || this.#parts.clock.now() - at < GIVE_UP_AFTER_MS;
  }

  async #attemptFirst(queue: SessionQueue): Promise<void> {
    const { destination, database, writer, clock, log } = this.#parts;
    const queued = queue.alerts[0] as QueuedAlert;
    const alert = loadAlert(database, queued);
    const attempt = queue.unstoredOutcome ?? (await destination.deliver(alert, this.#abort.signal));
    if (attempt.outcome !== "delivered") {
      if (this.#abort.signal.aborted) return;
      if (attempt.why !== this.#lastFailure)
        log.warn({ alert: alert.id }, `${destination.name}: ${attempt.why}. ${destination.remedy}`);
      this.#lastFailure = attempt.why;
    }
    if (attempt.outcome === "retry" && this.#worthRetrying(queued, alert)) {
      if (attempt.retryAfterMs)
        this.#pausedUntil = clock.now() + Math.min(attempt.retryAfterMs, LONGEST_RETRY_AFTER_MS);
      if (queue.failures === 0)
        await writer.commit((transaction) => record(transaction, alert, "retrying", attempt.why));
      this.#backOff(queue);
      return;
    }

    queue.unstoredOutcome = attempt;
    await writer.commit((transaction) => close(transaction, queued, alert, attempt));
    this.#lastWasGivenUp = attempt.outcome !== "delivered";
    this.#failingQueues.delete(queue);
    if (!this.failing) this.#lastFailure = "";
    queue.alerts.shift();
    queue.failures = 0;
    queue.unstoredOutcome = null;
    if (queue.alerts.length > 0) this.#enqueue(queue);
    else this.#queues.delete(queue.key);
  }
}

function close(transaction: Transaction, queued: QueuedAlert, alert: Alert, attempt: Attempt): void {
  if (attempt.outcome === "delivered") {
    closeQueuedAlert(transaction.database, queued, "delivered");
    record(transaction, alert, "delivered", null);
    return;
  }
  closeQueuedAlert(transaction.database, queued, "given_up");
  record(transaction, alert, "given_up", attempt.outcome === "retry" ? `For 24 hours, ${attempt.why}` : attempt.why);
  const facts = transaction.facts(queued.key);
  if (facts && !alert.reminder) transaction.apply(facts, { kind: "given_up", episode: alert.session.episode });
}
