import type { TimeSource } from "../../clock.ts";
import type { Offer } from "./line.ts";

const FIRST_WAIT_MS = 60_000;
const LATER_WAIT_MS = 3_600_000;

/**
 * The questions and failures that a destination has refused. Each is offered again after a minute, then hourly, and as
 * soon as the destination takes something else.
 */
export class RefusedOffers {
  readonly #time: TimeSource;
  readonly #release: (offers: Offer[]) => void;
  readonly #waiting = new Map<Offer, () => void>();
  /** When each was last offered early. */
  readonly #hurriedAt = new WeakMap<Offer, number>();

  constructor(time: TimeSource, release: (offers: Offer[]) => void) {
    this.#time = time;
    this.#release = release;
  }

  add(offer: Offer): void {
    this.#releaseIn(offer, offer.refusals > 1 ? LATER_WAIT_MS : FIRST_WAIT_MS);
  }

  /** Returns whether it was there. */
  delete(offer: Offer): boolean {
    this.#waiting.get(offer)?.();
    return this.#waiting.delete(offer);
  }

  /** Offers these early, or all. An alert that is refused for its own sake is still offered only once a minute. */
  hurry(offers: Iterable<Offer> = this.#waiting.keys()): void {
    const now = this.#time.monotonic();
    const due: Offer[] = [];
    for (const offer of offers) {
      if (!this.#waiting.has(offer)) continue;
      const wait = (this.#hurriedAt.get(offer) ?? -Infinity) + FIRST_WAIT_MS - now;
      if (wait > 0) this.#releaseIn(offer, wait);
      else due.push(offer);
    }
    for (const offer of due) this.#hurriedAt.set(offer, now);
    this.release(due);
  }

  /** Offers these again now, or all of them. */
  release(offers: Iterable<Offer> = this.#waiting.keys()): void {
    const released = [...offers].filter((offer) => this.delete(offer));
    if (released.length > 0) this.#release(released);
  }

  stop(): void {
    for (const cancel of this.#waiting.values()) cancel();
  }

  #releaseIn(offer: Offer, ms: number): void {
    this.#waiting.get(offer)?.();
    this.#waiting.set(
      offer,
      this.#time.after(ms, () => this.release([offer])),
    );
  }
}
