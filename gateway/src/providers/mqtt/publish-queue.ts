import { alertsToDrop } from "./alert-limit.ts";
import type { Publication } from "./publications.ts";

/**
 * How many are published at once. It stays under the 100 at which aedes's emitter, mqemitter, starts a queue of its
 * own.
 */
const WINDOW = 64;
const COALESCE_PAST = 4096;
const ALERTS_KEPT = 1024;

/**
 * Publishes in order. Only when a slow subscriber makes the queue long is each retained topic cut down to its newest
 * payload, and are surplus alerts dropped.
 */
export class PublishQueue {
  readonly #send: (publication: Publication) => Promise<void>;
  #waiting: Publication[] = [];
  #bound = COALESCE_PAST;
  #draining: Promise<void> | null = null;

  /** `send` never rejects. */
  constructor(send: (publication: Publication) => Promise<void>) {
    this.#send = send;
  }

  push(publication: Publication): void {
    if (this.#waiting.push(publication) > this.#bound) this.#coalesce();
    this.#draining ??= this.#drain();
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // Lets the rest of this commit's publications join the first window.
    await Promise.resolve();
    while (this.#waiting.length > 0) await Promise.all(this.#waiting.splice(0, WINDOW).map(this.#send));
    this.#draining = null;
  }

  #coalesce(): void {
    const newest = new Map(this.#waiting.map((publication) => [publication.topic, publication]));
    const alerts = this.#waiting.filter(({ retain }) => !retain);
    const dropped = alertsToDrop(alerts, ALERTS_KEPT);
    this.#waiting = this.#waiting.filter((publication) =>
      publication.retain ? newest.get(publication.topic) === publication : !dropped.has(publication),
    );
    this.#bound = Math.max(COALESCE_PAST, 2 * this.#waiting.length);
  }
}
