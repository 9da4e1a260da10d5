import { messageOf, TIMING } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { writeJson } from "#files";
import { Answering } from "../answering/answering.ts";
import type { InstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { machineVariables, type ReporterSettings, settingsOrCautious } from "../settings.ts";
import { connectionOf, isInView } from "../spool/choose.ts";
import { sessionOf } from "../spool/entry.ts";
import { type Delivery, readDelivery } from "../spool/state.ts";
import { spoolOne } from "../spool/submit.ts";
import { Backlog, type Guard } from "./backlog.ts";
import { DeskAlerts } from "./desktop/desk-alerts.ts";
import { DesktopFallback } from "./desktop/fallback.ts";
import { type DesktopNotification, showNotification } from "./desktop/notifier.ts";
import { HandedHooks } from "./handed-hooks.ts";
import { watchIncoming } from "./incoming.ts";
import { Keyboard } from "./keyboard.ts";
import { Link } from "./link.ts";
import { type Lock, RENEW_EVERY_MS } from "./lock.ts";
import { reviveCouriers } from "./revive.ts";
import { Sender } from "./sender.ts";
import { sweep } from "./sweep.ts";
import { isWorthWatching, Watcher } from "./watcher.ts";
import type { Watch } from "./watches.ts";

export const PACE = {
  /**
   * The time between two checks of processes and transcripts. `dialogLookMs` applies while a dialog is newer than
   * `freshDialogMs`.
   */
  lookMs: 1000,
  dialogLookMs: 250,
  freshDialogMs: 120_000,
  /** After a Stop it looks as often for this long, since another hook may refuse it. */
  freshStopMs: 3000,
  heartbeatMs: TIMING.heartbeatMs as number,
  firstRetryMs: 250,
  /** From the start of one attempt to the start of the next. */
  longestRetryMs: 15_000,
  /** How long an undelivered alert waits before it shows on the desktop: as long as the gateway would have held it. */
  notifyAfterMs: 10_000,
  /** How long an idle courier stays, because a script's next report usually follows at once. */
  lingerMs: 2000,
};

/** While no dialog is open and no hook has run for this long, the checks are this many times further apart. */
const QUIET_AFTER_MS = 15_000;
const QUIET_SLOWER = 2.5;

export interface CourierOptions {
  paths: InstallPaths;
  spool: Spool;
  lock: Lock;
  /** Stands in for a hook's own environment until an entry brings one. */
  env?: Environment;
  pace?: typeof PACE;
  notify?: (notification: DesktopNotification, env: Environment) => Promise<void>;
}

/** Carries one spool to its gateway, and watches the sessions in it. Its timers run on the monotonic clock. */
export class Courier {
  readonly #options: Required<CourierOptions>;
  readonly #backlog: Backlog;
  readonly #sender: Sender;
  readonly #watcher = new Watcher();
  readonly #keyboard = new Keyboard({
    watches: () => this.#watches(),
    machineEnv: () => this.#machineEnv,
    mayWatch: (env) => this.#settings(env).presence,
    warn: (problem) => this.#warn("presence", problem),
  });
  readonly #desktop: DesktopFallback;
  readonly #deskAlerts: DeskAlerts;
  readonly #hooks: HandedHooks;
  readonly #link: Link;
  readonly #answering: Answering;
  readonly #warnings = new Map<string, string>();
  /**
   * False if the spool's hooks run where this courier cannot see processes, as in a container. It then sends, but
   * watches nothing.
   */
  #inView = true;
  /**
   * `#latestEnv` is the latest hook's environment, for settings. `#machineEnv` keeps the last known variables for the
   * desktop and certificates, which not every hook has.
   */
  #latestEnv: Environment;
  #machineEnv: Environment;
  #delivery: Delivery = {};
  #sending?: Promise<void>;
  #failures = 0;
  #connected = true;
  /** The gateway expects heartbeats until it is told otherwise. */
  #expected = false;
  #due = { look: 0, retry: 0, heartbeat: 0, renewal: 0, chores: 0, leave: 0 };
  #wake = (): void => {};

  constructor(options: CourierOptions) {
    this.#options = { env: process.env, pace: PACE, notify: showNotification, ...options };
    this.#backlog = new Backlog(options.spool, this.#guarded);
    this.#sender = new Sender(options.spool, this.#backlog, this.#guarded);
    this.#desktop = new DesktopFallback(this.#backlog);
    this.#hooks = new HandedHooks(options.paths, options.spool);
    this.#link = new Link(options.spool, (problem) => this.#warn("link", problem));
    this.#answering = new Answering({
      spool: options.spool,
      backlog: this.#backlog,
      link: this.#link,
      takeIn: () => this.#takeIn(),
      report: ({ journal, env }, observation) => {
        spoolOne(options.spool, { observation, leads: { journal } }, this.#settings(env));
        this.#takeIn();
      },
      wake: () => this.#wake(),
      sendText: ({ env }) => this.#settings(env).sendText,
      warn: (problem) => this.#warn("answering", problem),
    });
    this.#deskAlerts = new DeskAlerts(options.paths, options.spool, (problem) => this.#warn("desktop", problem));
    this.#link.on((event) => (event.name === "presence" ? void this.#tellPresence() : this.#deskAlerts.hear(event)));
    this.#latestEnv = this.#options.env;
    this.#machineEnv = this.#options.env;
  }

  /** The installation whose courier should take over, after an upgrade. */
  get successor(): InstallPaths | undefined {
    return this.#hooks.successor;
  }

  /** Works until there is nothing to send or watch. Resolves to false if it had to stop before that. */
  async run(): Promise<boolean> {
    const { spool, lock, pace } = this.#options;
    this.#resume();
    this.#answering.start();
    const hasDialogs = (): boolean => this.#watches().some(({ dialogs }) => dialogs.length > 0);
    // If the system has no file watchers left, the regular checks still find new entries.
    const folder = this.#guarded("cannot watch the spool", () =>
      watchIncoming(spool, hasDialogs, () => this.#wake()).on("error", (error) => this.#warn("spool", error)),
    );
    try {
      while (lock.held() && this.#connected && !this.successor) {
        const now = performance.now();
        if (now >= this.#due.renewal) this.#renewLock(now);
        this.#takeIn();
        if (now >= this.#due.look) this.#look(now);
        if (now >= this.#due.chores) this.#chores(now);
        this.#guarded("answering", () => this.#answering.look(this.#watches()));
        if (this.#sender.hasEntries || this.#isWatching()) this.#due.leave = now + pace.lingerMs;
        if (!this.#sending && this.#hasToSend(now)) this.#sending = this.#send(now);
        if (!this.#sending && !this.#answering.isBusy && now >= this.#due.leave) return true;
        await this.#nap();
      }
      return false;
    } finally {
      folder?.close();
      this.#guarded("the hooks' pipes", () => this.#hooks.close());
      await this.#answering.stop();
      this.#link.want(false);
      this.#deskAlerts.stop();
      await this.#sending;
    }
  }

  #resume(): void {
    const { spool, pace } = this.#options;
    this.#backlog.open();
    this.#inView = isInView(spool);
    this.#delivery = readDelivery(spool);
    for (const { env } of this.#watches()) this.#adopt(env);
    for (const { leads } of this.#backlog.queue.entries) this.#adopt(leads?.env);
    this.#due.leave = performance.now() + pace.lingerMs;
  }

  #isWatching(): boolean {
    return this.#inView && (this.#backlog.watches.size > 0 || this.#deskAlerts.keepsCourier);
  }

  #watches(): Watch[] {
    return this.#inView ? [...this.#backlog.watches.values()] : [];
  }

  #adopt(env: Environment | undefined): void {
    if (!env) return;
    this.#latestEnv = env;
    this.#machineEnv = { ...this.#machineEnv, ...machineVariables(env) };
  }

  #nap(): Promise<void> {
    const now = performance.now();
    // Waking costs a quiet courier more than its work does. The lock is renewed when it wakes anyway, and one that
    // watches a session is not about to leave.
    const { look, retry, heartbeat, chores, leave } = this.#due;
    const others = [retry, heartbeat, chores, ...(this.#isWatching() ? [] : [leave])];
    const next = Math.min(...others.filter((time) => time > now), look);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(0, next - now));
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #renewLock(now: number): void {
    this.#due.renewal = now + RENEW_EVERY_MS;
    this.#guarded("lock", () => this.#options.lock.renew());
  }

  #takeIn(): void {
    const claimed = this.#backlog.takeIn();
    for (const { leads } of claimed) this.#adopt(leads?.env);
    this.#keyboard.noteGoodbyes(claimed);
    // For anything but tool activity, retry now: a dialog should not wait out a backoff, and a caller awaiting an
    // answer learns at once if the gateway is down.
    if (claimed.some(({ observation }) => observation.kind !== "activity")) this.#due.retry = 0;
    if (!claimed.some(({ observation }) => ["blocked", "turn_ended"].includes(observation.kind))) return;
    this.#due.look = 0;
    this.#keepLink();
  }

  #keepLink(): void {
    this.#guarded("link", () => {
      this.#answering.readSetting();
      this.#deskAlerts.adopt(this.#settings(this.#latestEnv).desktopNotifications, this.#machineEnv);
      const desktop = this.#isWatching() && this.#deskAlerts.canShow();
      this.#link.want(desktop || (this.#inView && this.#answering.needsLink), desktop);
    });
  }

  #look(now: number): void {
    const { pace } = this.#options;
    const time = Date.now();
    for (const watch of this.#watches()) this.#guarded(`watching ${watch.agent}`, () => this.#lookAt(watch, time));
    const isFresh = ({ dialogs, stop }: Watch): boolean =>
      dialogs.some(({ at }) => time - at < pace.freshDialogMs) || time - (stop?.at ?? 0) < pace.freshStopMs;
    const isQuiet = ({ dialogs, stop, heardAt }: Watch): boolean =>
      dialogs.length === 0 && !stop?.withheld && time - heardAt > QUIET_AFTER_MS;
    const pause = this.#watches().every(isQuiet) && this.#isWatching() ? QUIET_SLOWER * pace.lookMs : pace.lookMs;
    this.#due.look = now + (this.#watches().some(isFresh) ? pace.dialogLookMs : pause);
    if (this.#failures > 0) this.#guarded("desktop", () => this.#notifyDesktop(time));
  }

  #lookAt(watch: Watch, time: number): void {
    const isCurrent = (): boolean => this.#backlog.watches.get(sessionOf(watch)) === watch;
    if (!isWorthWatching(watch, time)) {
      if (isCurrent()) this.#backlog.stopWatching(watch);
      return;
    }
    const { heardAt } = watch;
    const seen = this.#watcher.look(watch, time);
    if (seen.length === 0) return;
    // If a hook has reported meanwhile, trust it and drop these findings. Any that still hold are found again on the
    // next look.
    this.#takeIn();
    if (!isCurrent() || watch.heardAt !== heardAt) return;
    for (const submission of seen) spoolOne(this.#options.spool, submission, this.#settings(watch.env));
    this.#takeIn();
  }

  #chores(now: number): void {
    const { paths, spool, env, pace } = this.#options;
    this.#due.chores = now + pace.heartbeatMs / 2;
    this.#guarded("the hooks' pipes", () => this.#hooks.keepOpen());
    this.#keepLink();
    this.#guarded("sweeping", () => sweep(spool, Date.now()));
    this.#guarded("other spools", () => reviveCouriers(paths, env));
    if (this.#isWatching()) void this.#keyboard.read(this.#latestEnv);
  }

  async #tellPresence(): Promise<void> {
    await this.#keyboard.read(this.#latestEnv);
    // A batch that is under way has the old time, and its end would put the next heartbeat off.
    await this.#sending;
    this.#due.heartbeat = 0;
    this.#wake();
  }

  #notifyDesktop(time: number): void {
    const { pace, notify } = this.#options;
    for (const { notification, env = this.#latestEnv } of this.#desktop.takeDue(time - pace.notifyAfterMs)) {
      if (this.#settings(env).desktopNotifications === "off") continue;
      notify(notification, this.#machineEnv).catch((error) => this.#warn("cannot raise a desktop notification", error));
    }
  }

  #hasToSend(now: number): boolean {
    if (now < this.#due.retry) return false;
    if (this.#sender.hasEntries) return true;
    return this.#isWatching() ? now >= this.#due.heartbeat : this.#expected && this.#failures === 0;
  }

  async #send(now: number): Promise<void> {
    const { spool, lock, pace } = this.#options;
    try {
      // So that `#sending` is set before this can finish.
      await Promise.resolve();
      await this.#keyboard.markPersonsGoodbyes();
      const connection = connectionOf(spool);
      this.#connected = connection !== null;
      if (!connection) throw new Error("this machine is not connected to a gateway. Run `agentbeacon connect`.");
      const target = { ...connection, extraCertificates: this.#machineEnv.NODE_EXTRA_CA_CERTS };
      this.#expected = !(await this.#sender.send(target, {
        presentAt: this.#keyboard.usedAt,
        last: !this.#isWatching(),
      }));
      if (this.#delivery.error) log(spool.home, "courier", "the gateway is reached again.");
      this.#warnings.delete("courier");
      if (this.#failures > 0) this.#link.hurry();
      this.#answering.delivered();
      this.#failures = 0;
      this.#due.heartbeat = now + pace.heartbeatMs;
      this.#delivery = { deliveredAt: Date.now() };
    } catch (error) {
      this.#warn("courier", error);
      this.#due.retry = now + Math.min(pace.firstRetryMs * 2 ** this.#failures++, pace.longestRetryMs);
      const at = Date.now();
      this.#delivery.error = { message: messageOf(error), at, since: this.#delivery.error?.since ?? at };
    }
    if (lock.held()) this.#guarded("delivery", () => writeJson(pathIn(spool, "delivery"), this.#delivery));
    this.#sending = undefined;
    this.#wake();
  }

  #settings(env: Environment = this.#options.env): ReporterSettings {
    return settingsOrCautious(this.#options.spool.home, env);
  }

  get #guarded(): Guard {
    return (duty, action) => {
      try {
        return action();
      } catch (error) {
        return void this.#warn(duty, error);
      }
    };
  }

  /**
   * Logs a lasting fault only once. Without the lock it logs nothing: the home folder may be deleted, and logging would
   * recreate it.
   */
  #warn(source: string, problem: unknown): void {
    if (this.#warnings.get(source) === messageOf(problem) || !this.#options.lock.held()) return;
    this.#warnings.set(source, messageOf(problem));
    log(this.#options.spool.home, source, problem);
  }
}
