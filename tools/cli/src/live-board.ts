import {
  byUrgency,
  type GatewayMessage,
  gatewayMessageSchema,
  keyOfTopic,
  type Session,
  sessionSchema,
  summarySchema,
  TIMING,
  TOPICS,
} from "@agentbeacon/contract";

/** What a subscriber knows of the board, from the topics alone. */
export class LiveBoard {
  deliveryFailing = false;
  readonly #sessions = new Map<string, Session>();
  #heard: { message: GatewayMessage; at: number } | null = null;

  /** Call on each connection. The broker then resends the current sessions, and any others have left the board. */
  reset(): void {
    this.#sessions.clear();
  }

  /** Throws on a payload that is not as the contract says. */
  take(topic: string, payload: string, retained: boolean): void {
    const key = keyOfTopic(topic);
    if (key && payload) this.#sessions.set(key, sessionSchema.parse(JSON.parse(payload)));
    else if (key) this.#sessions.delete(key);
    else if (topic === TOPICS.summary) this.deliveryFailing = summarySchema.parse(JSON.parse(payload)).deliveryFailing;
    else if (topic === TOPICS.gateway && !retained) {
      this.#heard = { message: gatewayMessageSchema.parse(JSON.parse(payload)), at: performance.now() };
    }
  }

  sessions(): Session[] {
    return [...this.#sessions.values()].sort(byUrgency);
  }

  /** The time by the gateway's clock, or by this machine's until the first heartbeat. */
  now(): number {
    return this.#heard ? Date.parse(this.#heard.message.time) + performance.now() - this.#heard.at : Date.now();
  }

  get alive(): boolean {
    return this.#heard?.message.online === true && performance.now() - this.#heard.at < TIMING.silenceMs;
  }
}
