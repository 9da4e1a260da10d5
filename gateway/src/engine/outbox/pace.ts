import type { Line, Offer, Parcel } from "./line.ts";

const MOST_AT_ONCE = 16;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** A rate limit's first gap between attempts. It doubles with each 429, so that a minute holds fewer than ten. */
const FIRST_GAP_MS = 1000;
const GAP_HALVES_EVERY_MS = 30_000;

/** ntfy takes a message every 5 s, so after one that was taken a question never waits longer. */
const QUESTION_GAP_MS = 5000;

/** An alert that has drawn this many errors may itself be their cause. */
const SUSPECT_AFTER_ERRORS = 3;

const doubled = (times: number): number => Math.min(FIRST_PAUSE_MS * 2 ** times, LONGEST_PAUSE_MS);

const isUntried = ({ triedAt }: Offer): boolean => triedAt === -Infinity;

/** The attempts that may be made during a pause, each once: at a new question, at any new alert, at any other. */
type Turn = "question" | "untried" | "tried";

/** `turn` says that it goes during a pause. */
export type Chosen = Parcel & { turn?: true };

/**
 * When a destination may be tried, and with what. The pace is the destination's, not a session's. Its times are on the
 * monotonic clock.
 *
 * After a failure it pauses, for twice as long each time. The fault may lie with the one alert, so during a pause
 * others get a turn, and one that gets through ends the pause. After a 429 nothing has a turn, and attempts stay apart
 * until the destination has long stopped limiting.
 */
export class Pace {
  /** Counts the pauses, so that attempts that were under way together, and fail together, count as one. */
  round = 0;
  #atOnce = MOST_AT_ONCE;
  #failures = 0;
  #pausedUntil = -Infinity;
  /** Nothing at all goes before then. */
  #closedUntil = -Infinity;
  /** The gap between attempts, as it was at `closedUntil`. */
  #gap = 0;
  #takenAt = -Infinity;
  #turns = new Set<Turn>();
  /** The offer whose attempt began the pause. */
  #leader: Offer | null = null;
  readonly #suspects = new Set<Offer>();

  /** How many attempts may be under way: one while the destination fails or limits, and one more with each success. */
  atOnce(now: number): number {
    if (this.#failures > 0 || this.#gapAt(now) > 0) this.#atOnce = 1;
    return this.#atOnce;
  }

  /** The most urgent parcel that may go now. */
  choose(line: Line, now: number): Chosen | undefined {
    const isFree = ({ offer }: Parcel): boolean => !offer.busy && offer.restsUntil <= now;
    const firstFree = (parcels: Iterable<Parcel>): Parcel | undefined => {
      for (const parcel of parcels) if (isFree(parcel)) return parcel;
      return undefined;
    };
    const [questionsAt, othersAt] = this.#openings(now);
    if (now < questionsAt) return undefined;
    if (now >= this.#pausedUntil)
      return firstFree(line.questions()) ?? (now < othersAt ? undefined : firstFree(line.others()));
    const parcel = this.#takeTurn(line, isFree);
    return parcel && { ...parcel, turn: true };
  }

  /** The next moment at which `choose` may find something that it does not find now. */
  nextAt(now: number): number {
    const rests = [...this.#suspects].map(({ restsUntil }) => restsUntil);
    return Math.min(...[...this.#openings(now), this.#pausedUntil, ...rests].filter((moment) => moment > now));
  }

  /** The destination took an attempt, so what has drawn errors until now was itself at fault. */
  taken(offer: Offer | null, now: number): void {
    if (offer) this.forget(offer);
    for (const suspect of this.#suspects) if (suspect.strikes === 0) this.#strike(suspect);
    this.#atOnce = Math.min(this.#atOnce + 1, MOST_AT_ONCE);
    this.#failures = 0;
    this.#pausedUntil = -Infinity;
    this.#takenAt = now;
  }

  /** A test alert went through, so whatever the destination said before no longer holds. */
  reset(now: number): void {
    this.taken(null, now);
    this.#closedUntil = -Infinity;
    this.#gap = 0;
  }

  limited(round: number, now: number): void {
    if (round !== this.round) return;
    this.round++;
    this.#gap = Math.min(Math.max(2 * this.#gapAt(now), FIRST_GAP_MS), LONGEST_PAUSE_MS);
    this.#closedUntil = Math.max(this.#closedUntil, now + this.#gap);
  }

  /** The destination's own `Retry-After`. */
  close(ms: number, now: number): void {
    this.#closedUntil = Math.max(this.#closedUntil, now + Math.min(ms, LONGEST_RETRY_AFTER_MS));
  }

  /** An attempt drew an error or no answer, which the alert that it carried may have caused. */
  blame(offer: Offer): void {
    if (++offer.errors >= SUSPECT_AFTER_ERRORS) this.#suspects.add(offer);
    if (offer.strikes > 0) this.#strike(offer);
  }

  /** Begins the next pause, unless one has begun since this attempt did. */
  pause(offer: Offer, round: number, now: number): void {
    if (round !== this.round) return;
    this.round++;
    this.#pausedUntil = now + doubled(this.#failures++);
    this.#leader = offer;
    const maybeItsOwnFault = this.#suspects.has(offer) || offer.refusal !== null;
    this.#turns = new Set(maybeItsOwnFault ? ["question", "untried", "tried"] : ["question"]);
  }

  /**
   * A first refusal makes no pause, since the next alert may be taken, but attempts go one at a time from then on. Nor
   * does a question wait, or lose its turn, for the refusal of what stood ahead of it.
   */
  refused({ offer, aheadOfQuestion, turn }: Chosen, round: number, now: number): void {
    if (aheadOfQuestion) this.#turns.add("question");
    else if (offer.refusal && !turn) this.pause(offer, round, now);
    this.#failures ||= 1;
  }

  forget(offer: Offer): void {
    this.#suspects.delete(offer);
  }

  #strike(offer: Offer): void {
    offer.restsUntil = offer.triedAt + doubled(offer.strikes++);
  }

  #gapAt(now: number): number {
    const gap = this.#gap / 2 ** Math.floor(Math.max(0, now - this.#closedUntil) / GAP_HALVES_EVERY_MS);
    return gap >= FIRST_GAP_MS ? gap : 0;
  }

  /** From when a question may go, and from when anything else. */
  #openings(now: number): [number, number] {
    const gap = this.#gapAt(now);
    const after = (ms: number): number => Math.max(this.#closedUntil, this.#takenAt + ms);
    return [after(Math.min(gap, QUESTION_GAP_MS)), after(gap)];
  }

  /** Uses up a turn on the parcel that has gone longest without an attempt. */
  #takeTurn(line: Line, isFree: (parcel: Parcel) => boolean): Parcel | undefined {
    const turns = this.#turns;
    const candidates = function* (): Generator<[Parcel, Turn]> {
      if (turns.size > 0) for (const parcel of line.questions()) yield [parcel, "question"];
      if (turns.has("untried")) for (const parcel of line.others()) yield [parcel, "untried"];
    };
    let longestAgo: Parcel | undefined;
    for (const [parcel, turn] of candidates()) {
      const { offer } = parcel;
      // What has been refused is soon out of a question's way, taken or refused again.
      const isInTheWay = parcel.aheadOfQuestion && offer.refusal !== null;
      if ((offer === this.#leader && !isInTheWay) || !isFree(parcel)) continue;
      if ((isUntried(offer) || isInTheWay) && turns.delete(turn)) {
        turns.delete("tried");
        return parcel;
      }
      if (offer.triedAt < (longestAgo?.offer.triedAt ?? Infinity)) longestAgo = parcel;
    }
    return longestAgo && turns.delete("tried") ? longestAgo : undefined;
  }
}
