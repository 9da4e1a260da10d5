import { type FSWatcher, watch as watchFolder } from "node:fs";
import { messageOf, TIMING } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { findConnection } from "../connection.ts";
import { writeJson } from "../files.ts";
import { log } from "../log.ts";
import { pathOf } from "../paths.ts";
import { type ReporterSettings, settingsOrCautious } from "../settings.ts";
import { SPOOL_FORMAT, sessionOf } from "../spool/entry.ts";
import { type Numbered, Queue } from "../spool/queue.ts";
import { type Delivery, readDelivery } from "../spool/state.ts";
import { spool } from "../submit.ts";
import { type Notice, noticeOf, showNotice, undeliveredAlerts } from "./desktop.ts";
import type { Lock } from "./lock.ts";
import { isWorthWatching, Lookout } from "./lookout.ts";
import { Presence } from "./presence.ts";
import { nextBatch, sendBatch } from "./sender.ts";
import { sweep } from "./sweep.ts";
import { follow, readWatches, type SavedWatches, type Watches } from "./watches.ts";

export const PACE = {
  /** Between two looks at processes and transcripts, and between two while a dialog is fresh. */
  lookMs: 1000,
  dialogLookMs: 250,
  freshDialogMs: 120_000,
  heartbeatMs: TIMING.heartbeatMs as number,
  firstRetryMs: 250,
  /** From the start of one attempt to the start of the next. */
  longestRetryMs: 15_000,
  /** As long as the gateway would have held the alert. */
  noticeAfterMs: 10_000,
  /** A script's next report usually follows at once. */
  lingerMs: 2000,
};

/** The agent waits for the hook that has just written, which should not have to compete with the courier to exit. */
const HOOK_EXIT_MS = 10;

export interface CourierOptions {
  home: string;
  lock: Lock;
  env?: Environment;
  pace?: typeof PACE;
  notify?: (notice: Notice) => Promise<void>;
}

/** Carries the spool to the gateway, and watches the sessions in it. Its timers run on the monotonic clock. */
export class Courier {
  readonly #options: Required<CourierOptions>;
  readonly #queue: Queue;
  readonly #lookout = new Lookout();
  readonly #presence = new Presence((problem) => this.#warn("presence", problem));
  readonly #watches: Watches = new Map();
  readonly #noticed = new WeakSet<Numbered>();
  readonly #warnings = new Map<string, string>();
  #through = 0;
  #delivery: Delivery = {};
  #presentAt?: number;
  #sending?: Promise<void>;
  #failures = 0;
  #connected = true;
  /** The gateway expects heartbeats until it is told otherwise. */
  #expected = false;
  #due = { look: 0, retry: 0, heartbeat: 0, chores: 0, leave: 0 };
  #wake = (): void => {};

  constructor(options: CourierOptions) {
    this.#options = { env: process.env, pace: PACE, notify: showNotice, ...options };
    this.#queue = new Queue(options.home);
  }

  /** Works until there is nothing to send or watch. Resolves to false if it had to stop before that. */
  async run(): Promise<boolean> {
    const { lock, pace } = this.#options;
    this.#resume();
    const folder = this.#watchIncoming();
    try {
      while (lock.held() && this.#connected) {
        const now = performance.now();
        this.#guarded("spool", () => this.#takeIn());
        if (now >= this.#due.look) this.#look(now);
        if (now >= this.#due.chores) this.#chores(now);
        if (this.#queue.entries.length > 0 || this.#watches.size > 0) this.#due.leave = now + pace.lingerMs;
        if (!this.#sending && this.#hasToSend(now)) this.#sending = this.#send(now);
        if (!this.#sending && now >= this.#due.leave) return true;
        await this.#nap();
      }
      return false;
    } finally {
      folder?.close();
      await this.#sending;
    }
  }

  #resume(): void {
    const { home, pace } = this.#options;
    this.#queue.open();
    this.#delivery = readDelivery(home);
    const saved = readWatches(home);
    for (const watch of saved.watches) this.#watches.set(sessionOf(watch), watch);
    this.#through = saved.through;
    this.#follow(this.#queue.entries.filter(({ seq }) => seq > saved.through));
    this.#due.leave = performance.now() + pace.lingerMs;
  }

  /** Where the system has run out of watches, each look still finds what has come in. */
  #watchIncoming(): FSWatcher | undefined {
    const wakeSoon = (): void => void setTimeout(() => this.#wake(), HOOK_EXIT_MS);
    return this.#guarded("cannot watch the spool", () =>
      watchFolder(pathOf(this.#options.home, "incoming"), wakeSoon).on("error", (error) => this.#warn("spool", error)),
    );
  }

  #nap(): Promise<void> {
    const now = performance.now();
    const next = Math.min(...Object.values(this.#due).filter((time) => time > now), this.#due.look);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(0, next - now));
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #takeIn(): void {
    const claimed = this.#queue.claim();
    this.#follow(claimed);
    this.#queue.trim();
    // Whoever awaits an answer learns at once that there will be none, and a dialog need not sit out a backoff.
    if (claimed.some(({ observation }) => observation.kind !== "activity")) this.#due.retry = 0;
    if (claimed.some(({ observation }) => observation.kind === "blocked")) this.#due.look = 0;
  }

  #follow(entries: readonly Numbered[]): void {
    if (entries.length === 0) return;
    for (const entry of entries) {
      // A session that ends without ever having begun, as a pre-warmed one does, is no news.
      const { observation } = entry;
      if (observation.kind === "ended" && !this.#watches.has(sessionOf(observation))) this.#noticed.add(entry);
      follow(this.#watches, entry);
    }
    this.#through = entries.at(-1)?.seq ?? this.#through;
    this.#guarded("watches", () => this.#saveWatches());
  }

  #saveWatches(): void {
    const saved: SavedWatches = { v: SPOOL_FORMAT, through: this.#through, watches: [...this.#watches.values()] };
    writeJson(pathOf(this.#options.home, "watches"), saved);
  }

  #look(now: number): void {
    const { home, pace } = this.#options;
    const time = Date.now();
    for (const [key, watch] of this.#watches) {
      this.#guarded(`watching ${watch.agent}`, () => {
        if (!isWorthWatching(watch, time)) {
          this.#watches.delete(key);
          return this.#saveWatches();
        }
        const { heardAt } = watch;
        const seen = this.#lookout.look(watch, time);
        if (seen.length === 0) return;
        // A hook that has spoken meanwhile knows better. What still holds is seen again on the next look.
        this.#takeIn();
        if (this.#watches.get(key) !== watch || watch.heardAt !== heardAt) return;
        for (const submission of seen) spool(home, submission, this.#settings());
        this.#takeIn();
      });
    }
    const dialogs = [...this.#watches.values()].flatMap((watch) => watch.dialogs);
    this.#due.look = now + (dialogs.some(({ at }) => time - at < pace.freshDialogMs) ? pace.dialogLookMs : pace.lookMs);
    if (this.#failures > 0 || this.#sending) this.#raiseNotices(time);
  }

  #chores(now: number): void {
    const { home, lock, pace } = this.#options;
    this.#due.chores = now + pace.heartbeatMs / 2;
    this.#guarded("lock", () => lock.renew());
    this.#guarded("sweeping", () => sweep(home, Date.now()));
    this.#presentAt = this.#settings().presence ? this.#presentAt : undefined;
    if (this.#watches.size === 0 || !this.#settings().presence) return;
    const terminals = [...this.#watches.values()].flatMap(
      ({ attended, process }) => (attended && process?.terminal) || [],
    );
    this.#presence.lastInput(terminals).then(
      (time) => {
        this.#presentAt = time;
      },
      (error) => this.#warn("presence", error),
    );
  }

  #raiseNotices(time: number): void {
    const { pace, notify } = this.#options;
    const overdue = undeliveredAlerts(this.#queue.entries).filter(
      (entry) => !this.#noticed.has(entry) && time - entry.observation.at >= pace.noticeAfterMs,
    );
    if (overdue.length === 0 || this.#failures === 0) return;
    for (const entry of overdue) this.#noticed.add(entry);
    if (!this.#settings().desktopNotifications) return;
    for (const { observation } of overdue.slice(-5)) {
      notify(noticeOf(observation)).catch((error) => this.#warn("cannot raise a desktop notification", error));
    }
  }

  #hasToSend(now: number): boolean {
    if (now < this.#due.retry) return false;
    if (this.#queue.entries.length > 0) return true;
    return this.#watches.size > 0 ? now >= this.#due.heartbeat : this.#expected && this.#failures === 0;
  }

  async #send(now: number): Promise<void> {
    const { home, env, pace } = this.#options;
    const entries = nextBatch(this.#queue.entries);
    const final = this.#watches.size === 0 && entries.length === this.#queue.entries.length;
    try {
      // So that `#sending` is set before this can finish.
      await Promise.resolve();
      const connection = findConnection({ ...env, AGENTBEACON_HOME: home });
      this.#connected = connection !== null;
      if (!connection) throw new Error("this machine is not connected to a gateway. Run `agentbeacon connect`.");
      await sendBatch({ home, connection, queue: this.#queue, entries, presentAt: this.#presentAt, final });
      if (this.#delivery.error) log(home, "courier", "the gateway is reached again.");
      this.#warnings.delete("courier");
      this.#failures = 0;
      this.#expected = !final;
      this.#due.heartbeat = now + pace.heartbeatMs;
      this.#delivery = { deliveredAt: Date.now() };
    } catch (error) {
      this.#warn("courier", error);
      this.#due.retry = now + Math.min(pace.firstRetryMs * 2 ** this.#failures++, pace.longestRetryMs);
      const at = Date.now();
      this.#delivery.error = { message: messageOf(error), at, since: this.#delivery.error?.since ?? at };
    }
    if (this.#options.lock.held()) this.#guarded("delivery", () => writeJson(pathOf(home, "delivery"), this.#delivery));
    this.#sending = undefined;
    this.#wake();
  }

  #settings(): ReporterSettings {
    return settingsOrCautious(this.#options.home, this.#options.env);
  }

  /** One failing duty, such as writing to a full disk, must not stop the others. */
  #guarded<T>(duty: string, action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      return void this.#warn(duty, error);
    }
  }

  /** A fault that lasts is logged once. With the home folder deleted, logging would only make it again. */
  #warn(source: string, problem: unknown): void {
    if (this.#warnings.get(source) === messageOf(problem) || !this.#options.lock.held()) return;
    this.#warnings.set(source, messageOf(problem));
    log(this.#options.home, source, problem);
  }
}
