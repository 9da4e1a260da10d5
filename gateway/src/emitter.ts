import type { Logger } from "pino";

/** Typed events, where one failing listener cannot hurt another, or whoever emits. */
export class Emitter<Events> {
  readonly #log: Logger;
  readonly #listeners: { [Name in keyof Events]?: Set<(event: Events[Name]) => void> } = {};

  constructor(log: Logger) {
    this.#log = log;
  }

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    const listeners = this.#listeners[name] ?? new Set();
    this.#listeners[name] = listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    for (const listener of this.#listeners[name] ?? []) {
      try {
        listener(event);
      } catch (err) {
        this.#log.error({ err, event: name }, "a listener failed");
      }
    }
  }
}
