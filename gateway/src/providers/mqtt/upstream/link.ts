import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf } from "@agentbeacon/contract";
import type { IClientOptions, MqttClient } from "mqtt";
import type { Logger } from "pino";
import type { BrokerAddress } from "./address.ts";

export interface Trouble {
  detail: string;
  remedy: string;
}

export interface LinkOptions {
  address: BrokerAddress;
  log: Logger;
  /** Asked before each attempt, so that a will is current. */
  session(): IClientOptions;
  connected(client: MqttClient, receiveMaximum: number): void;
  lost(): void;
}

/**
 * `resubscribe` is off, or the client would skip a second subscription to a topic, which is how we ask for the retained
 * messages again.
 */
const CONNECTION = { reconnectPeriod: 0, resubscribe: false, connectTimeout: 10_000, keepalive: 45, clean: true };
const RETRY = { firstMs: 250, longestMs: 10_000 };
/**
 * When a connection that lasted this long is lost, the backoff starts from the beginning and the trouble is logged
 * again.
 */
const STEADY_MS = 30_000;
/** CONNACK codes, of MQTT 3.1.1 and of MQTT 5. */
const WRONG_VERSION = ["1", "132"];
const WRONG_LOGIN = ["4", "5", "134", "135"];

function troubleOf(error: unknown, { label, prefix }: BrokerAddress): Trouble {
  const code = codeOf(error) ?? "";
  if (WRONG_LOGIN.includes(code))
    return {
      detail: `The broker at ${label} refused the user name or the password.`,
      remedy: `Check them in the URL, or in ${prefix}_USERNAME and ${prefix}_PASSWORD.`,
    };
  if (/CERT|SSL|TLS|SIGNATURE/.test(code))
    return {
      detail: `TLS with the broker at ${label} failed: ${messageOf(error).trim()}`,
      remedy: `Use the host name in its certificate, and name its authority's PEM file in ${prefix}_CA.`,
    };
  return {
    detail: `No connection to the broker at ${label}: ${error ? messageOf(error) : "it hung up"}.`,
    remedy: "Check that it runs, its port, whether it wants TLS, and that no second gateway uses it.",
  };
}

/**
 * Stays connected to a broker. Each connection gets a new client, because one that reconnects by itself
 * sends its old messages again, after they have stopped being true.
 */
export class BrokerLink {
  /** Null while connected. */
  trouble: Trouble | null;
  readonly #options: LinkOptions;
  readonly #stopping = new AbortController();
  #client: MqttClient | undefined;
  #running: Promise<void> | undefined;

  constructor(options: LinkOptions) {
    this.#options = options;
    this.trouble = { detail: `Connecting to the broker at ${options.address.label}.`, remedy: "Wait a moment." };
  }

  async start(): Promise<void> {
    const { default: mqtt } = await import("mqtt");
    this.#running = this.#run((options) => mqtt.connect(options));
  }

  /** Without `cleanly`, the broker sees a broken connection and publishes the will. */
  async stop(cleanly: boolean): Promise<void> {
    this.#stopping.abort();
    const client = this.#client;
    client?.end(!cleanly || !client.connected);
    const timeout = setTimeout(() => client?.stream.destroy(), 1000);
    await this.#running;
    clearTimeout(timeout);
  }

  async #run(connect: (options: IClientOptions) => MqttClient): Promise<void> {
    const { address, log } = this.#options;
    const { signal } = this.#stopping;
    // MQTT 5 says when a publish is refused and whether a command was retained. Not every broker speaks it.
    let protocolVersion: 4 | 5 = 5;
    let failures = 0;
    let logged: string | undefined;
    while (!signal.aborted) {
      const began = performance.now();
      const error = await this.#attempt(connect, protocolVersion).catch((cause: unknown) => cause);
      if (signal.aborted) return;
      if (protocolVersion === 5 && WRONG_VERSION.includes(codeOf(error) ?? "")) {
        protocolVersion = 4;
        continue;
      }
      if (this.trouble === null && performance.now() - began > STEADY_MS) [failures, logged] = [0, undefined];
      this.trouble = troubleOf(error, address);
      if (logged !== this.trouble.remedy) log.warn(`${this.trouble.detail} ${this.trouble.remedy}`);
      logged = this.trouble.remedy;
      const delay = Math.min(RETRY.firstMs * 2 ** failures++, RETRY.longestMs);
      await sleep(delay, undefined, { signal }).catch((cause: unknown) => {
        if (!signal.aborted) throw cause;
      });
    }
  }

  /** Resolves when the connection is over, with the error that ended it, if any. */
  #attempt(connect: (options: IClientOptions) => MqttClient, protocolVersion: 4 | 5): Promise<unknown> {
    const { address, log, session, connected, lost } = this.#options;
    return new Promise((resolve) => {
      const client = connect({ ...address.options, ...CONNECTION, protocolVersion, ...session() });
      this.#client = client;
      let cause: unknown;
      let wasConnected = false;
      client.on("error", (error) => {
        cause ??= error;
        client.stream.destroy();
      });
      client.once("connect", ({ properties }) => {
        wasConnected = true;
        if (client.stream instanceof Socket) client.stream.setNoDelay(true);
        this.trouble = null;
        log.info(`Connected to the broker at ${address.label}.`);
        connected(client, properties?.receiveMaximum ?? Number.POSITIVE_INFINITY);
      });
      client.once("close", () => {
        if (wasConnected) lost();
        client.end(true);
        resolve(cause);
      });
    });
  }
}
