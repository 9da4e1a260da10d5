import type { Instant } from "./core/index.ts";

/** Where time comes from. Tests pass their own. */
export interface TimeSource {
  wall(): number;
  monotonic(): number;
  /** Returns the function that cancels it. */
  after(ms: number, callback: () => void): () => void;
}

/** Past this, setTimeout fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const SYSTEM_TIME: TimeSource = {
  wall: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

/** While ahead of the wall clock it runs this fast, and so meets it again. */
const CATCH_UP_RATE = 0.99;
const STEP_NOTICED_MS = 5000;

/** The wall clock, except that it never runs backwards: a Pi has no battery, and NTP steps it both ways. */
export class Clock {
  readonly source: TimeSource;
  /** The start, or the last jump forward. Nothing could be heard in the time before it. */
  awakeSince: Instant;
  #last: number;
  #lastMonotonic: number;

  constructor(source: TimeSource, lastStored: Instant) {
    this.source = source;
    this.#last = Math.max(source.wall(), lastStored);
    this.#lastMonotonic = source.monotonic();
    this.awakeSince = this.#last;
  }

  now(): Instant {
    const monotonic = this.source.monotonic();
    const elapsed = monotonic - this.#lastMonotonic;
    const wall = this.source.wall();
    if (wall - this.#last - elapsed > STEP_NOTICED_MS) this.awakeSince = wall;
    this.#last = Math.max(wall, this.#last + elapsed * CATCH_UP_RATE);
    this.#lastMonotonic = monotonic;
    return Math.floor(this.#last);
  }

  at(instant: Instant, callback: () => void): () => void {
    return this.source.after(Math.max(0, instant - this.now()), callback);
  }
}
