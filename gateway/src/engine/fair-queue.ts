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

  /** Returns whether it was there. */
  delete(item: Item): boolean {
    const source = this.#sourceOf(item);
    const items = this.#bySource.get(source);
    if (!items?.delete(item)) return false;
    if (items.size === 0) this.#bySource.delete(source);
    return true;
  }

  take(): Item | undefined {
    const [first] = this.#bySource;
    if (!first) return undefined;
    const [source, items] = first;
    const [item] = items;
    items.delete(item as Item);
    this.#bySource.delete(source);
    if (items.size > 0) this.#bySource.set(source, items);
    return item;
  }
}
