import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Database } from "../store/database.ts";
import { loadKept, saveKept } from "../store/kept.ts";

/**
 * The secrets behind a notification's Acknowledge button. Each names one episode and is signed, so none is stored. An
 * episode can be acknowledged only once, and its number is never used again, so its secret works once.
 */
export class Buttons {
  readonly #database: Database;
  #key: string | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  start(): void {
    const database = this.#database;
    this.#key = loadKept(database, "button key");
    if (this.#key) return;
    const key = randomBytes(32).toString("base64url");
    database.write(() => saveKept(database, "button key", key));
    this.#key = key;
  }

  secretFor(episode: number): string {
    const signature = createHmac("sha256", this.#key as string).update(`acknowledge ${episode}`);
    return `${episode}-${signature.digest("base64url").slice(0, 32)}`;
  }

  /** The episode that a secret acknowledges, or null if this gateway did not make it. */
  episodeOf(secret: string): number | null {
    const episode = Number.parseInt(secret, 10);
    const [given, right] = [Buffer.from(secret), Buffer.from(this.secretFor(episode))];
    return given.length === right.length && timingSafeEqual(given, right) ? episode : null;
  }
}
