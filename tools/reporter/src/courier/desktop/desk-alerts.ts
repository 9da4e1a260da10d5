import { join } from "node:path";
import type { DeskAlert, DeskState } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { capital } from "@agentbeacon/contract/wording";
import { savedGatewayOf } from "../../answering/mode.ts";
import type { InstallPaths } from "../../install-paths.ts";
import { isInFront, jumpTo } from "../../jump/index.ts";
import { shellLine } from "../../os/shell-line.ts";
import type { Spool } from "../../paths.ts";
import type { DesktopMode } from "../../settings.ts";
import type { LinkEvent } from "../link.ts";
import {
  hasDesktop,
  type LiveNotification,
  NO_NOTIFIER,
  notifierOf,
  type OnScreen,
  raise,
  showNotification,
} from "./notifier.ts";

/** A gateway's restart should not clear the screen. After this long without it, what is shown may be out of date. */
const WITHOUT_LINK_MS = 30_000;

const SEEN_KEPT = 1000;

/** Keeps this desktop's notifications as the gateway says that they should be. */
export class DeskAlerts {
  readonly #paths: InstallPaths;
  readonly #spool: Spool;
  readonly #warn: (problem: unknown) => void;
  /** Those that the gateway wants. One has no notification yet while its pane is being looked up. */
  readonly #wanted = new Map<string, { onScreen?: OnScreen }>();
  /** Those that the person has dismissed or had in front of them, or that cannot be withdrawn. None is shown again. */
  readonly #seen = new Set<string>();
  #mode: DesktopMode = "off";
  #env: Environment = {};
  #withoutLink?: NodeJS.Timeout;

  constructor(paths: InstallPaths, spool: Spool, warn: (problem: unknown) => void) {
    this.#paths = paths;
    this.#spool = spool;
    this.#warn = warn;
  }

  /** Takes the present setting, and the variables that lead to the desktop. */
  adopt(mode: DesktopMode, env: Environment): void {
    this.#mode = hasDesktop(env) && savedGatewayOf(this.#spool) ? mode : "off";
    this.#env = env;
    if (!this.#isOn) this.stop();
  }

  get #isOn(): boolean {
    return this.#mode === "on" || this.#mode === "always";
  }

  /** Whether the courier should stay, also with no session to watch. */
  get keepsCourier(): boolean {
    return this.#mode === "always";
  }

  /** It warns if only the notifier is missing. */
  canShow(): boolean {
    if (!this.#isOn) return false;
    if (notifierOf(this.#env)) return true;
    this.#warn(NO_NOTIFIER);
    return false;
  }

  hear(event: LinkEvent): void {
    if (event.name === "desk") this.#follow(event.data);
    if (event.name === "closed") this.#withoutLink ??= setTimeout(() => this.stop(), WITHOUT_LINK_MS);
  }

  /** Withdraws all. */
  stop(): void {
    this.#follow({ show: [], keep: [] });
  }

  #follow({ show, keep }: DeskState): void {
    clearTimeout(this.#withoutLink);
    this.#withoutLink = undefined;
    const ids = new Set([...keep, ...show.map(({ id }) => id)]);
    for (const [id, { onScreen }] of this.#wanted) {
      if (ids.has(id)) continue;
      this.#wanted.delete(id);
      if (onScreen?.isUp()) this.#seen.delete(id);
      onScreen?.withdraw();
    }
    for (const alert of show) {
      if (!this.#wanted.has(alert.id) && !this.#seen.has(alert.id)) this.#show(alert).catch(this.#warn);
    }
  }

  async #show({ session, ...alert }: DeskAlert): Promise<void> {
    const entry: { onScreen?: OnScreen } = {};
    this.#wanted.set(alert.id, entry);
    // A fault in looking up the pane must not cost the notification.
    const isLookedAt = session && (await isInFront(this.#paths.home, session).catch(this.#warn));
    if (this.#wanted.get(alert.id) !== entry) return;
    this.#seen.add(alert.id);
    const [oldest = ""] = this.#seen;
    if (this.#seen.size > SEEN_KEPT) this.#seen.delete(oldest);
    if (isLookedAt) return;
    entry.onScreen = raise({ ...alert, click: session && this.#clickFor(alert.title, session) }, this.#env, this.#warn);
  }

  #clickFor(title: string, session: NonNullable<DeskAlert["session"]>): LiveNotification["click"] {
    const { node, dist, home } = this.#paths;
    const go = async (): Promise<void> => {
      const jump = await jumpTo(home, session);
      if (!jump.shown) await showNotification({ title: `Cannot go to ${title}`, text: capital(jump.why) }, this.#env);
    };
    const words = ["/usr/bin/env", `AGENTBEACON_HOME=${home}`, node, join(dist, "agentbeacon.cjs")];
    return { run: () => void go().catch(this.#warn), command: shellLine([...words, "jump", "--", session.key]) };
  }
}
