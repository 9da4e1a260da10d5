import type { MqttClient } from "mqtt";
import { alertsToDrop } from "../alert-limit.ts";
import type { Publication } from "../publications.ts";

/** Mosquitto allows 20 unanswered messages. */
const WINDOW = 20;
/** Alerts are best effort: a stalled broker must not make them pile up. */
const MOST_WAITING_MESSAGES = 1000;
/** Room is made for this many at once, so that a flood does not cost a sort for each alert. */
const DROPPED_AT_ONCE = 100;

export interface SendEvents {
  refused(topic: string, error: Error): void;
  /** The broker has answered everything. */
  drained(): void;
}

/** Publishes in order over one connection. A retained topic that is still waiting keeps only its newest payload. */
export class SendQueue {
  readonly #client: MqttClient;
  readonly #window: number;
  readonly #events: SendEvents;
  readonly #waiting = new Map<string | symbol, Publication>();
  #waitingMessages = 0;
  #unanswered = 0;

  constructor(client: MqttClient, receiveMaximum: number, events: SendEvents) {
    this.#client = client;
    this.#window = Math.min(WINDOW, receiveMaximum);
    this.#events = events;
  }

  add(publication: Publication): void {
    if (!publication.retain) {
      if (this.#waitingMessages === MOST_WAITING_MESSAGES) {
        this.#events.refused(publication.topic, new Error(`over ${MOST_WAITING_MESSAGES} alerts are waiting for it`));
        this.#makeRoom();
      }
      this.#waitingMessages++;
    }
    this.#waiting.set(publication.retain ? publication.topic : Symbol(), publication);
    this.#send();
  }

  #makeRoom(): void {
    const alerts = [...this.#waiting.values()].filter(({ retain }) => !retain);
    const dropped = alertsToDrop(alerts, MOST_WAITING_MESSAGES - DROPPED_AT_ONCE);
    for (const [key, publication] of this.#waiting) if (dropped.has(publication)) this.#waiting.delete(key);
    this.#waitingMessages -= dropped.size;
  }

  #send(): void {
    for (const [key, { topic, payload, retain }] of this.#waiting) {
      if (this.#unanswered >= this.#window || !this.#client.connected) return;
      this.#waiting.delete(key);
      if (!retain) this.#waitingMessages--;
      this.#unanswered++;
      this.#client.publish(topic, payload, { qos: 1, retain }, (error) => {
        this.#unanswered--;
        if (!this.#client.connected || this.#client.disconnecting) return;
        if (error) this.#events.refused(topic, error);
        this.#send();
        if (this.#unanswered === 0) this.#events.drained();
      });
    }
  }
}
