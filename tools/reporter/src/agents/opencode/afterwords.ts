import type { Fields } from "../payload.ts";
import { sessionIn } from "./open-requests.ts";

const TURN_BEGINS_WITHIN_MS = 10_000;

interface Afterword {
  /** Resolves to whether OpenCode took it as a prompt. It never rejects. */
  say(): Promise<boolean>;
  /** Reports the end of the turn, which was held back. */
  release?(): void;
}

/**
 * A denied plan ends OpenCode's turn, and the denial has no room for a reason. So the reason begins the next turn, and
 * the end in between is not reported: it would read as a success.
 */
export class Afterwords {
  readonly #owed = new Map<string, Afterword>();

  owe(session: string, say: Afterword["say"]): void {
    this.#owed.set(session, { say });
  }

  /** Calls `report` for the event: at once, or for the end of such a turn, only if no other turn follows. */
  pass(payload: Fields, report: () => void): void {
    if (payload.type === "hook:dispose") for (const { release } of this.#owed.values()) release?.();
    const session = sessionIn(payload) ?? "";
    const owed = this.#owed.get(session);
    if (owed && !owed.release && payload.type === "session.idle") {
      const release = (): void => void (this.#owed.get(session) === owed && this.#owed.delete(session) && report());
      owed.release = release;
      setTimeout(release, TURN_BEGINS_WITHIN_MS).unref();
      void owed.say().then((isSaid) => isSaid || release());
      return;
    }
    // With `continue_loop_on_deny` the turn goes on, and takes the prompt as it does one typed meanwhile.
    const goesOn = payload.type === "hook:tool.execute.before" && owed && !owed.release;
    if (goesOn) void owed.say();
    if (payload.type === "session.error") owed?.release?.();
    if (goesOn || payload.type === "hook:chat.message" || payload.type === "session.error") this.#owed.delete(session);
    report();
  }
}
