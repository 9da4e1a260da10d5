import type { Environment } from "@agentbeacon/contract/home";
import type { NumberedEntry } from "../../spool/entry.ts";
import type { Backlog } from "../backlog.ts";
import type { DesktopNotification } from "./notifier.ts";
import { notificationOf, undeliveredAlerts } from "./undelivered.ts";

const MOST_AT_ONCE = 5;

/** Chooses the alerts to show on the desktop while the gateway cannot be reached, each only once. */
export class DesktopFallback {
  readonly #backlog: Backlog;
  readonly #shown = new WeakSet<NumberedEntry>();

  constructor(backlog: Backlog) {
    this.#backlog = backlog;
  }

  /** Those that were made by `time`, each with its hook's environment. */
  takeDue(time: number): { notification: DesktopNotification; env?: Environment }[] {
    const due = undeliveredAlerts(this.#backlog.queue.entries).filter(
      (entry) => !this.#shown.has(entry) && !this.#backlog.strayEnds.has(entry) && entry.observation.at <= time,
    );
    for (const entry of due) this.#shown.add(entry);
    return due
      .slice(-MOST_AT_ONCE)
      .map(({ observation, leads }) => ({ notification: notificationOf(observation), env: leads?.env }));
  }
}
