import { emitKeypressEvents, type Key } from "node:readline";
import { isOutcome, type Session, UserError } from "@agentbeacon/contract";
import { nameOf } from "./session-text.ts";

export interface KeyActions {
  acknowledge(session: Session): void;
  /** Resolves to what the person should be told. */
  jump(session: Session): Promise<string[]>;
  redraw(): void;
  quit(): void;
  fail(error: unknown): void;
}

const HELP = "↑↓ choose   Enter jump   a acknowledge   q quit";
const STEPS: Readonly<Record<string, number>> = { up: -1, k: -1, down: 1, j: 1 };

/** The keys of `watch`. They act on the board as it was last drawn, so never on news that the person has not seen. */
export class WatchKeys {
  footer: string[] = [HELP];
  readonly #actions: KeyActions;
  #drawn: readonly Session[] = [];
  /** The key of the session that the person has moved to. Until they do, the most urgent is chosen. */
  #picked?: string;

  constructor(actions: KeyActions) {
    this.#actions = actions;
  }

  start(): void {
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true).on("keypress", (_text, key: Key) => this.#press(key));
    process.stdin.once("end", this.#actions.quit).once("error", this.#actions.quit);
  }

  stop(): void {
    process.stdin.destroy();
  }

  /** Notes the sessions that are about to be drawn, and gives the index of the chosen one. */
  chosenOf(sessions: readonly Session[]): number {
    this.#drawn = sessions;
    return Math.max(
      0,
      sessions.findIndex(({ key }) => key === this.#picked),
    );
  }

  #press({ name = "", ctrl }: Key): void {
    if (name === "q" || (ctrl && name === "c")) {
      this.#actions.quit();
      return;
    }
    const index = this.chosenOf(this.#drawn);
    const session = this.#drawn[index];
    const step = STEPS[name];
    this.footer = [HELP];
    if (step) this.#picked = (this.#drawn[index + step] ?? session)?.key;
    else if (session && name === "a" && !ctrl) this.#acknowledge(session);
    else if (session && name === "return") void this.#jump(session);
    this.#actions.redraw();
  }

  #acknowledge(session: Session): void {
    if (!isOutcome(session.status) && !session.stale) {
      this.footer = [`"${nameOf(session)}" has nothing to acknowledge.`];
      return;
    }
    this.#actions.acknowledge(session);
    // The session now sinks to the bottom, and the choice should not follow it there.
    this.#picked = undefined;
  }

  async #jump(session: Session): Promise<void> {
    try {
      this.footer = await this.#actions.jump(session);
    } catch (error) {
      if (error instanceof UserError) this.footer = error.message.split("\n");
      else this.#actions.fail(error);
    }
    this.#actions.redraw();
  }
}
