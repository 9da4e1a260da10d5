import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "@agentbeacon/contract";
import { callGateway, type GatewayEvent, gatewayEvents, type Target } from "#client";
import { savedGatewayOf } from "../answering/mode.ts";
import type { Spool } from "../paths.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15_000;

/** A gateway of the first release sends the board in place of a link. It is asked this often, in case of an upgrade. */
const OLD_GATEWAY_RETRY_MS = 600_000;

/** `closed` follows each `link`, when that connection ends. */
export type LinkEvent = GatewayEvent | { name: "closed" };

export interface OpenLink {
  /** The name under which the gateway knows it. */
  name: string;
  /** Calls the gateway by the way that the link took. */
  post<T>(path: string, body: unknown): Promise<T>;
}

/** The courier's ear on the saved gateway's event stream. Through it the gateway reaches a machine that opens no port. */
export class Link {
  current?: OpenLink;
  readonly #spool: Spool;
  readonly #warn: (problem: unknown) => void;
  readonly #listeners: ((event: LinkEvent) => void)[] = [];
  /** The saved gateway as JSON, so that a new `connect` is noticed. */
  #to?: string;
  #desktop = false;
  #stop?: AbortController;
  #endPause?: AbortController;

  constructor(spool: Spool, warn: (problem: unknown) => void) {
    this.#spool = spool;
    this.#warn = warn;
  }

  on(listener: (event: LinkEvent) => void): void {
    this.#listeners.push(listener);
  }

  /** Call it now and then. While it is wanted, it connects again by itself. `desktop` asks for notifications. */
  want(isWanted: boolean, desktop = false): void {
    const target = isWanted ? savedGatewayOf(this.#spool)?.target : undefined;
    if (JSON.stringify(target) === this.#to && desktop === this.#desktop) return;
    this.#desktop = desktop;
    this.#to = JSON.stringify(target);
    this.#stop?.abort();
    this.#stop = new AbortController();
    this.#hangUp();
    if (target) void this.#keepOpen(target, this.#stop.signal);
  }

  /** The gateway has just been reached another way, so a link that is down need not wait for its next try. */
  hurry(): void {
    this.#endPause?.abort();
  }

  async #keepOpen(saved: Target, stop: AbortSignal): Promise<void> {
    for (let failures = 0, attempts = 0; !stop.aborted; attempts++) {
      // A laptop may have left the network whose proxy was saved, so every other try goes direct.
      const target = attempts % 2 === 0 ? saved : { ...saved, proxyVariables: {} };
      const isOld = await this.#listen(target, stop).catch((error: unknown) => {
        // The courier's own calls report a gateway that is away.
        if (!stop.aborted && !["unreachable", "ECONNRESET", "ABORT_ERR"].includes(codeOf(error) ?? ""))
          this.#warn(error);
        return false;
      });
      if (stop.aborted) return;
      failures = this.current ? 0 : failures + 1;
      this.#hangUp();
      this.#endPause = isOld ? undefined : new AbortController();
      const pause = isOld ? OLD_GATEWAY_RETRY_MS : Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
      const signal = AbortSignal.any([stop, this.#endPause?.signal ?? stop]);
      await sleep(pause, undefined, { signal }).catch(() => "the pause was cut short");
    }
  }

  /** Resolves when the connection ends: to true if the gateway is too old to have links. */
  async #listen(target: Target, stop: AbortSignal): Promise<boolean> {
    const name = randomBytes(16).toString("hex");
    for await (const event of gatewayEvents(target, stop, name, this.#desktop)) {
      if (event.name === "board") return true;
      if (stop.aborted) break;
      if (event.name === "link") this.current = { name, post: (path, body) => callGateway(target, path, { body }) };
      this.#tell(event);
    }
    return false;
  }

  #hangUp(): void {
    if (!this.current) return;
    this.current = undefined;
    this.#tell({ name: "closed" });
  }

  #tell(event: LinkEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        this.#warn(error);
      }
    }
  }
}
