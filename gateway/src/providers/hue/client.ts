import { messageOf } from "@agentbeacon/contract";
import type { Logger } from "pino";
import type { Subscribe } from "../provider.ts";
import { Bridge } from "./bridge.ts";
import { Driver } from "./driver.ts";
import type { Choice, HueFiles, Pairing } from "./files.ts";
import { indicationFor } from "./indication.ts";
import { OpenSessions } from "./open-sessions.ts";
import type { HueSettings } from "./settings.ts";

export interface ClientOptions {
  pairing: Pairing;
  subscribe: Subscribe;
  files: HueFiles;
  settings: HueSettings;
  log: Logger;
  roots?: readonly string[];
}

/** With more changes than this, a lamp only flickers. */
const CHANGES_A_SECOND = 4;
/** Deciding reads the whole board, so a burst of reports does it only this often. */
const DECISION_GAP_MS = 25;
/** Within the ten seconds that Docker allows a container to stop. */
const RELEASE_LIMIT_MS = 6000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Follows the board, and tells one bridge's driver what to show. */
export class HueClient {
  readonly pairing: Pairing;
  readonly driver: Driver;
  readonly #options: ClientOptions;
  readonly #openSessions = new OpenSessions();
  #choices: Choice[] = [];
  #changedAt: number[] = [];
  #nextDecisionAt = 0;
  #soon: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #unsubscribe: (() => void) | undefined;

  constructor(options: ClientOptions) {
    const { pairing, roots, files, settings, log } = options;
    this.#options = options;
    this.pairing = pairing;
    this.driver = new Driver({ bridge: new Bridge(pairing, roots), file: files.lamps, settings, log });
  }

  start(): void {
    this.driver.start();
    this.#unsubscribe = this.#options.subscribe((topic, payload) => {
      try {
        if (this.#openSessions.hear(topic, payload, Date.now()))
          this.#soon ??= setTimeout(() => this.#decide(), Math.max(0, this.#nextDecisionAt - performance.now()));
      } catch (error) {
        this.#options.log.warn(`Hue ignored a message on ${topic} that is not the gateway's: ${messageOf(error)}`);
      }
    });
  }

  choose(choices: Choice[]): void {
    this.#choices = choices;
    this.driver.choose(choices);
    this.#decide();
  }

  /**
   * With `release`, the lights are restored to how they were. Without it they are left alone, because another process
   * is taking them over.
   */
  async stop(release: boolean): Promise<void> {
    this.#unsubscribe?.();
    clearTimeout(this.#soon);
    clearTimeout(this.#expiry);
    await (release ? this.driver.release(RELEASE_LIMIT_MS) : this.driver.close());
  }

  #decide(): void {
    clearTimeout(this.#soon);
    clearTimeout(this.#expiry);
    this.#soon = undefined;
    const now = Date.now();
    const sessions = this.#openSessions.open();
    const decisions = this.#choices.map((choice) => ({
      id: choice.id,
      ...indicationFor(sessions, choice, this.#options.settings, now),
    }));

    if (this.driver.show(new Map(decisions.map(({ id, indication }) => [id, indication]))))
      this.#changedAt = [...this.#changedAt, performance.now()].slice(-CHANGES_A_SECOND);
    const allowedAt = (this.#changedAt.at(-CHANGES_A_SECOND) ?? Number.NEGATIVE_INFINITY) + 1000;
    this.#nextDecisionAt = Math.max(allowedAt, performance.now() + DECISION_GAP_MS);

    const wait = Math.min(...decisions.map(({ until }) => until)) - now;
    if (Number.isFinite(wait)) this.#expiry = setTimeout(() => this.#decide(), Math.min(wait, LONGEST_TIMER_MS));
  }
}
