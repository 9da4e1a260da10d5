import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { byUrgency, codeOf, keyOfTopic, messageOf, type Session, TOPICS, type WhoAmI } from "@agentbeacon/contract";
import mqtt, { type MqttClient } from "mqtt";
import { type Connection, callGateway, wayTo } from "#client";

/** Short, so that a connection which died while the computer slept is soon found out. */
const KEEPALIVE_SECONDS = 10;
const CONNECT_MS = 10_000;

interface Message {
  topic: string;
  payload: string;
  session?: Session;
}

export interface Listening {
  retryMs: number;
  /** Called with the cause whenever the gateway is lost, or cannot be reached. */
  onTrouble(cause: string): void;
  stop: AbortSignal;
}

/**
 * The newest payload of each topic that a display subscribes to, exactly as the gateway's broker sent it. So a display
 * on USB gets nothing that one on Wi-Fi would not.
 */
export class GatewayTopics extends EventEmitter<{ change: [] }> {
  /** Rises whenever the topics have just been proved current: after a connection's replay, and after `confirm`. */
  confirmations = 0;
  /** Set from the end of a connection's replay until it closes. */
  #client: MqttClient | undefined;
  #messages = new Map<string, Message>();
  #confirming = false;

  get connected(): boolean {
    return this.#client !== undefined;
  }

  /** The `count` most urgent sessions, then the summary and the last live heartbeat. */
  newest(count: number): Map<string, string> {
    const sessions = [...this.#messages.values()]
      .filter((message): message is Required<Message> => message.session !== undefined)
      .sort((a, b) => byUrgency(a.session, b.session));
    const others = [TOPICS.summary, TOPICS.gateway].flatMap((topic) => this.#messages.get(topic) ?? []);
    return new Map([...sessions.slice(0, count), ...others].map(({ topic, payload }) => [topic, payload]));
  }

  /** Asks for a fresh heartbeat. The broker follows every subscription to that topic with one. */
  confirm(): void {
    if (this.#confirming || !this.#client) return;
    this.#confirming = true;
    this.#client.subscribe(TOPICS.gateway);
  }

  /** Stays connected until `stop` fires. It throws only when the gateway refuses the token. */
  async listen(connection: Connection, { retryMs, onTrouble, stop }: Listening): Promise<void> {
    while (!stop.aborted) {
      const cause = await this.#listenOnce(connection, stop).catch((error: unknown) => {
        if (codeOf(error) === "unauthorized") throw error;
        return messageOf(error);
      });
      if (!stop.aborted) onTrouble(cause);
      await Promise.allSettled([sleep(retryMs, undefined, { signal: stop })]);
    }
  }

  /** Returns why the connection ended. */
  async #listenOnce(connection: Connection, stop: AbortSignal): Promise<string> {
    const { url, token } = connection;
    // Not `AbortSignal.any`, which in Node 20 leaves something behind on `stop` at each call.
    const call = new AbortController();
    const abort = (): void => call.abort();
    const timer = setTimeout(abort, CONNECT_MS);
    stop.addEventListener("abort", abort);
    try {
      const { name } = await callGateway<WhoAmI>(connection, "/api/v1/whoami", { signal: call.signal });
      const { options: wsOptions } = await wayTo(connection, { webSocket: true });
      clearTimeout(timer);
      call.signal.throwIfAborted();
      // MQTT over WebSocket gets through wherever this machine's reports do.
      const client = mqtt.connect(`${url.replace(/^http/, "ws")}/mqtt`, {
        username: name,
        password: token,
        wsOptions,
        keepalive: KEEPALIVE_SECONDS,
        connectTimeout: CONNECT_MS,
        reconnectPeriod: 0,
        // Otherwise the library skips a subscription that it has made before.
        resubscribe: false,
      });
      return `the connection to the gateway at ${url} has ended${await this.#follow(client, call.signal)}.`;
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", abort);
    }
  }

  async #follow(client: MqttClient, stop: AbortSignal): Promise<string> {
    // These replace the last connection's messages only once the replay is over. Half a board would hide questions.
    const messages = new Map<string, Message>();
    client.on("message", (topic, bytes, { retain }) => {
      if (topic === TOPICS.gateway && retain) return;
      const payload = bytes.toString();
      if (payload)
        messages.set(topic, { topic, payload, session: keyOfTopic(topic) ? JSON.parse(payload) : undefined });
      else messages.delete(topic);
      if (topic === TOPICS.gateway && (this.#confirming || !this.#client)) {
        this.#client = client;
        this.#messages = messages;
        this.#confirming = false;
        this.confirmations++;
      }
      this.emit("change");
    });
    client.subscribe([TOPICS.sessions, TOPICS.summary, TOPICS.gateway]);
    const detail = await new Promise<string>((resolve) => {
      client.on("error", (error) => resolve(` (${messageOf(error)})`)).on("close", () => resolve(""));
      stop.addEventListener("abort", () => resolve(""));
    });
    client.removeAllListeners("message").end(true);
    this.#client = undefined;
    this.emit("change");
    return detail;
  }
}
