import type { Offer } from "./line.ts";

const NONE: ReadonlySet<Offer> = new Set();

/** Offers by their session's key. */
export class SetsByKey {
  readonly #sets = new Map<string, Set<Offer>>();

  of(key: string): ReadonlySet<Offer> {
    return this.#sets.get(key) ?? NONE;
  }

  add(offer: Offer): void {
    this.#sets.set(offer.key, (this.#sets.get(offer.key) ?? new Set<Offer>()).add(offer));
  }

  delete(offer: Offer): void {
    const set = this.#sets.get(offer.key);
    if (set?.delete(offer) && set.size === 0) this.#sets.delete(offer.key);
  }
}
