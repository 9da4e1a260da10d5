import { alertsToDrop } from "./alert-limit.ts";
import type { Publication } from "./publications.ts";

const COALESCE_PAST = 4096;
const ALERTS_KEPT = 1024;

/**
 * What one subscriber has yet to be sent, in order. Only when the queue grows long is each retained topic cut down to
 * its newest payload, and are surplus alerts dropped.
 */
export class PublishQueue {
  #waiting: Publication[] = [];
  #bound = COALESCE_PAST;

  /** There is room besides for each of the board's `topics`: one change to all of them leaves nothing to cut down. */
  push(publication: Publication, topics = 0): void {
    if (this.#waiting.push(publication) > this.#bound + topics) this.#coalesce();
  }

  /** Removes and gives the oldest. */
  take(most: number): Publication[] {
    return this.#waiting.splice(0, most);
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
