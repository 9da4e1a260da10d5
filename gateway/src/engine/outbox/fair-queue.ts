/** A queue in which each source takes its turn, so that one source's flood keeps no other waiting. */
export class FairQueue<Item> {
  readonly #sourceOf: (item: Item) => string;
  readonly #bySource = new Map<string, Set<Item>>();

  constructor(sourceOf: (item: Item) => string) {
    this.#sourceOf = sourceOf;
  }

  add(item: Item): void {
    const source = this.#sourceOf(item);
    this.#bySource.set(source, (this.#bySource.get(source) ?? new Set<Item>()).add(item));
  }

  /** Takes an item out. Its source has had its turn, and goes to the back. */
  delete(item: Item): void {
    const source = this.#sourceOf(item);
    const items = this.#bySource.get(source);
    if (!items?.delete(item)) return;
    this.#bySource.delete(source);
    if (items.size > 0) this.#bySource.set(source, items);
  }

  sources(): Iterable<[source: string, items: ReadonlySet<Item>]> {
    return this.#bySource;
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const items of this.#bySource.values()) yield* items;
  }
}
