import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Database } from "../store/database.ts";
import { loadKept, saveKept } from "../store/kept.ts";

export type Button = { action: "acknowledge"; episode: number } | { action: "allow" | "deny"; ask: string };

const SIGNATURE_CHARS = 32;

/**
 * The secrets behind a notification's buttons. Each names one episode, or one decision on one ask, and is signed, so
 * none is stored. An episode is acknowledged only once, an ask is answered only once, and neither's name is used again.
 * So a secret works once.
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

  secretFor(button: Button): string {
    const subject = "ask" in button ? button.ask : button.episode;
    const signature = createHmac("sha256", this.#key as string).update(`${button.action} ${subject}`);
    const name = "ask" in button ? `${button.action}-${subject}` : subject;
    return `${name}-${signature.digest("base64url").slice(0, SIGNATURE_CHARS)}`;
  }

  /** The button that has this secret, or null if this gateway did not make it. */
  buttonOf(secret: string): Button | null {
    const [, action, ask = ""] = /^(allow|deny)-(.+)-$/.exec(secret.slice(0, -SIGNATURE_CHARS)) ?? [];
    const button: Button =
      action === "allow" || action === "deny"
        ? { action, ask }
        : { action: "acknowledge", episode: Number.parseInt(secret, 10) };
    const [given, right] = [Buffer.from(secret), Buffer.from(this.secretFor(button))];
    return given.length === right.length && timingSafeEqual(given, right) ? button : null;
  }
}
