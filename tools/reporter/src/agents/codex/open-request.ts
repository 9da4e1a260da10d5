import type { Answer } from "@agentbeacon/contract";
import { deniedBecause } from "../claude-answers.ts";
import { type Fields, fields } from "../payload.ts";
import { ChangedInterface, DAEMON_ANSWERS_WITHIN_MS, type Daemon, type DaemonMessage } from "./daemon.ts";
import type { RequestAsk } from "./requests.ts";

/** A refusal at the terminal shows within about 30 ms of its dialog's closing. */
const REFUSAL_SHOWS_WITHIN_MS = 500;

/** One of the daemon's requests, from its dialog's opening to what came of it. */
export class OpenRequest {
  readonly #daemon: Daemon;
  readonly #id: DaemonMessage["id"];
  readonly #params: Fields;
  #resolvedAt?: number;
  /** The status with which its item ended, or else its turn. */
  #outcome?: string;
  #changed = (): void => {};

  constructor(daemon: Daemon, { id, params }: DaemonMessage) {
    this.#daemon = daemon;
    this.#id = id;
    this.#params = params;
  }

  get isOpen(): boolean {
    return this.#resolvedAt === undefined;
  }

  /** The connection has ended, so nothing more will be heard. */
  abandon(): void {
    this.#changed();
  }

  /** Takes any notification about its thread. */
  hear({ method, params, emittedAtMs = Date.now() }: DaemonMessage): void {
    const [item, turn] = [fields(params.item), fields(params.turn)];
    if (method === "serverRequest/resolved" && params.requestId === this.#id) this.#resolvedAt ??= emittedAtMs;
    if (method === "item/completed" && item.id === this.#params.itemId) this.#outcome ??= String(item.status);
    if (method === "turn/completed" && turn.id === this.#params.turnId) this.#outcome ??= String(turn.status);
    this.#changed();
  }

  /**
   * Whether Codex took this answer. The daemon ignores a late one in silence, and never says whose it took. So ours
   * counts if the dialog closed only after it was sent, and what followed agrees with it.
   */
  async answer(ask: RequestAsk, answer: Answer): Promise<boolean> {
    const { threadId } = this.#params;
    const denial = "decision" in answer && answer.decision === "deny" ? answer : undefined;
    if (denial?.message && this.isOpen) {
      // A decision has no room for a reason. It goes first, so that the model's very next request holds it.
      const content = [{ type: "input_text", text: deniedBecause(denial.message) }];
      await this.#daemon.call("thread/inject_items", { threadId, items: [{ type: "message", role: "user", content }] });
    }
    if (!this.isOpen) return false;
    const [result, sentAt] = [ask.result(answer), Date.now()];
    this.#daemon.send({ id: this.#id, result });

    await this.#until(() => !this.isOpen, DAEMON_ANSWERS_WITHIN_MS);
    // This throws if the daemon has merely hung or gone.
    if (this.isOpen) await this.#daemon.stateOf(String(threadId));
    if (this.#resolvedAt === undefined) throw new ChangedInterface("it did not confirm an answer");
    if (this.#resolvedAt < sentAt) return false;

    await this.#until(() => this.#outcome !== undefined, denial ? DAEMON_ANSWERS_WITHIN_MS : REFUSAL_SHOWS_WITHIN_MS);
    if (denial) return this.#outcome === "declined";
    return !["declined", "interrupted"].includes(this.#outcome ?? "") && !ask.tookAnother?.(result);
  }

  #until(holds: () => boolean, mostMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, mostMs);
      this.#changed = () => {
        if (!holds() && this.#daemon.isOpen) return;
        clearTimeout(timer);
        resolve();
      };
      this.#changed();
    });
  }
}
