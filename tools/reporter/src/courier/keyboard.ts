import type { Environment } from "@agentbeacon/contract/home";
import { Presence } from "../os/presence.ts";
import type { NumberedEntry } from "../spool/entry.ts";
import type { Watch } from "./watches.ts";

/** Linux notes a terminal's last input only to within 8 s. */
const TYPING_MS = 10_000;

interface KeyboardParts {
  watches(): Watch[];
  /** The variables that lead to the desktop. */
  machineEnv(): Environment;
  /** Whether the settings under this environment let the keyboard be watched. */
  mayWatch(env: Environment | undefined): boolean;
  warn(problem: unknown): void;
}

/** What a courier knows of the person at this machine's keyboard. */
export class Keyboard {
  /** When it was last used, as of the last `read`. */
  usedAt?: number;
  readonly #parts: KeyboardParts;
  readonly #presence: Presence;
  /** The ends of attended sessions that have not been compared with the keyboard yet. */
  readonly #goodbyes: NumberedEntry[] = [];

  constructor(parts: KeyboardParts) {
    this.#parts = parts;
    this.#presence = new Presence(parts.warn);
  }

  async read(env: Environment): Promise<void> {
    const { mayWatch, machineEnv, warn } = this.#parts;
    try {
      this.usedAt = mayWatch(env) ? await this.#presence.lastInput(this.#terminals(), machineEnv()) : undefined;
    } catch (error) {
      warn(error);
    }
  }

  noteGoodbyes(entries: readonly NumberedEntry[]): void {
    this.#goodbyes.push(...entries.filter(({ observation }) => observation.kind === "ended" && observation.attended));
  }

  /** An agent says the same goodbye to SIGTERM as to the person. It was theirs if they were typing just then. */
  async markPersonsGoodbyes(): Promise<void> {
    const { mayWatch, machineEnv } = this.#parts;
    for (const { observation, leads } of this.#goodbyes.splice(0)) {
      if (observation.kind !== "ended" || !mayWatch(leads?.env)) continue;
      const terminals = [leads?.process?.terminal ?? [], this.#terminals()].flat();
      const typedAt = await this.#presence.lastInput(terminals, machineEnv());
      if (Math.abs(observation.at - (typedAt ?? 0)) < TYPING_MS) observation.byPerson = true;
    }
  }

  #terminals(): string[] {
    return this.#parts.watches().flatMap(({ attended, process }) => (attended && process?.terminal) || []);
  }
}
