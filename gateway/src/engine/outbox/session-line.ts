import type { Instant } from "#rules";
import { FairQueue } from "./fair-queue.ts";
import { agentOf, isOpenQuestion, type Line, type Offer, type Parcel } from "./line.ts";

/** One session's alerts. */
interface Lane {
  key: string;
  /** Oldest first. */
  offers: Offer[];
  /** How many of them are questions, and failures, that are not over. */
  questions: number;
  failures: number;
}

/** Where an offer stands, or belongs, among some that are sorted by their `seq`. */
function placeOf(offers: Offer[], { seq }: Offer): number {
  return offers[0]?.seq === seq ? 0 : offers.findLastIndex((other) => other.seq < seq) + 1;
}

/**
 * For a program that wants every alert. A session's alerts keep their order, so what is ahead of a question or a
 * failure takes on its urgency.
 */
export class SessionLine implements Line {
  readonly #lanes = new Map<string, Lane>();
  readonly #withQuestion = new FairQueue<Lane>(agentOf);
  readonly #withFailure = new FairQueue<Lane>(agentOf);
  readonly #rest = new FairQueue<Lane>(agentOf);
  readonly #oldest: () => Offer | undefined;

  constructor(oldest: () => Offer | undefined) {
    this.#oldest = oldest;
  }

  add(offer: Offer): void {
    const lane = this.#lanes.get(offer.key) ?? { key: offer.key, offers: [], questions: 0, failures: 0 };
    const before = this.#queueOf(lane);
    this.#lanes.set(lane.key, lane);
    lane.offers.splice(placeOf(lane.offers, offer), 0, offer);
    count(lane, offer, 1);
    if (this.#queueOf(lane) !== before) before.delete(lane);
    this.#queueOf(lane).add(lane);
  }

  delete(offer: Offer): void {
    const lane = this.#lanes.get(offer.key);
    const place = lane ? placeOf(lane.offers, offer) : 0;
    if (lane?.offers[place] !== offer) return;
    this.#queueOf(lane).delete(lane);
    lane.offers.splice(place, 1);
    count(lane, offer, -1);
    if (lane.offers.length > 0) this.#queueOf(lane).add(lane);
    else this.#lanes.delete(lane.key);
  }

  questions(): Iterable<Parcel> {
    return headsOf(this.#withQuestion);
  }

  *others(): Iterable<Parcel> {
    yield* headsOf(this.#withFailure);
    yield* headsOf(this.#rest);
  }

  dueSince(): Instant {
    return this.#oldest()?.at ?? Infinity;
  }

  opensAt(): Instant {
    return Infinity;
  }

  #queueOf({ questions, failures }: Lane): FairQueue<Lane> {
    return questions > 0 ? this.#withQuestion : failures > 0 ? this.#withFailure : this.#rest;
  }
}

function count(lane: Lane, offer: Offer, by: number): void {
  if (isOpenQuestion(offer)) lane.questions += by;
  if (offer.type === "failed" && !offer.over) lane.failures += by;
}

function* headsOf(lanes: Iterable<Lane>): Generator<Parcel> {
  for (const { offers, questions } of lanes) {
    const offer = offers[0] as Offer;
    yield { offer, aheadOfQuestion: questions > 0 && !isOpenQuestion(offer) };
  }
}
