import { type ClockMove, type Instant, moveBack } from "#rules";

/** Where time comes from. Tests pass their own. */
export interface TimeSource {
  wall(): number;
  monotonic(): number;
  /** Returns the function that cancels it. */
  after(ms: number, callback: () => void): () => void;
}

/** Given a longer delay than this, setTimeout fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const SYSTEM_TIME: TimeSource = {
  wall: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

/**
 * When this clock is a little ahead of the wall clock, it runs at this rate until they meet, and so never goes back.
 */
const CATCH_UP_RATE = 0.99;
const STEP_NOTICED_MS = 5000;

/** A step back of the wall clock that has not been undone after this long is taken to be right. */
const BELIEVED_AFTER_MS = 24 * 3_600_000;
const SET_BACKS_KEPT = 16;

/**
 * A step back of the wall clock that may yet prove wrong, as when a Pi boots in the past and NTP then puts it right.
 */
export interface SetBack {
  by: number;
  to: Instant;
}

/** A shift of the stored times, and the steps back that may still be undone after it. */
export interface PlannedMove extends ClockMove {
  setBacks: SetBack[];
}

/**
 * The gateway's time. It follows the wall clock, which NTP can step both ways. A step forward counts as time that has
 * passed. After a step back, or a step forward that undoes one, the stored times must be shifted too: this clock then
 * ignores the step until they have been, and `move` is called.
 */
export class Clock {
  readonly source: TimeSource;
  /** When the gateway started, or the clock was last stepped. No report could be received in the gap before it. */
  awakeSince: Instant;
  #last: number;
  #lastMonotonic: number;
  #setBacks: SetBack[];

  constructor(source: TimeSource, lastStored: Instant, setBacks: SetBack[] = []) {
    this.source = source;
    this.#last = lastStored;
    this.#lastMonotonic = source.monotonic();
    this.#setBacks = setBacks;
    this.awakeSince = this.now();
  }

  /** The steps back that may still be undone, the newest last. */
  get setBacks(): SetBack[] {
    return this.#setBacks.filter(({ to }) => this.#last - to < BELIEVED_AFTER_MS);
  }

  /** The system clock as it reads. After a step, `now` differs from it until `move` is called. */
  wall(): number {
    return this.source.wall();
  }

  now(): Instant {
    const monotonic = this.source.monotonic();
    const elapsed = monotonic - this.#lastMonotonic;
    const wall = this.source.wall();
    const step = wall - this.#last - elapsed;
    this.#lastMonotonic = monotonic;
    if (step < -STEP_NOTICED_MS || this.#undoneBy(step).length > 0) {
      this.#last += elapsed;
    } else {
      if (step > STEP_NOTICED_MS) this.awakeSince = wall;
      this.#last = Math.max(wall, this.#last + elapsed * CATCH_UP_RATE);
    }
    return Math.floor(this.#last);
  }

  /** The shift that would bring this clock back to the wall clock, or null when they agree. */
  plannedMove(): PlannedMove | null {
    const [from, to] = [this.now(), Math.floor(this.source.wall())];
    const { setBacks } = this;
    if (from - to > STEP_NOTICED_MS)
      return { ...moveBack(from, to), setBacks: [...setBacks, { by: from - to, to }].slice(-SET_BACKS_KEPT) };
    const undone = this.#undoneBy(to - from);
    if (undone.length === 0) return null;
    const by = Math.min(
      to - from,
      undone.reduce((sum, setBack) => sum + setBack.by, 0),
    );
    const keepThrough = Math.min(...undone.map((setBack) => setBack.to)) - by;
    return { from, to, by, keepThrough, setBacks: setBacks.slice(0, -undone.length) };
  }

  move({ from, to, setBacks }: PlannedMove): void {
    this.#last += to - from;
    this.#setBacks = setBacks;
    this.awakeSince = to;
  }

  at(instant: Instant, callback: () => void): () => void {
    return this.source.after(Math.max(0, instant - this.now()), callback);
  }

  /** The newest steps back that a step forward makes up for in full. */
  #undoneBy(step: number): SetBack[] {
    if (step <= STEP_NOTICED_MS) return [];
    const undone: SetBack[] = [];
    let left = step + STEP_NOTICED_MS;
    for (const setBack of this.setBacks.toReversed()) {
      left -= setBack.by;
      if (left < 0) break;
      undone.push(setBack);
    }
    return undone;
  }
}
