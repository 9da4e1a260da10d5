import { LIMITS, messageOf } from "@agentbeacon/contract";
import type { Watch } from "../courier/watches.ts";
import { MASK } from "../privacy/mask.ts";
import type { CourierAnswerer, Surroundings } from "./answerer.ts";
import { type HeldAsk, holdAsk } from "./held-ask.ts";
import { turnAnsweringOff } from "./mode.ts";

const MOST_FAILURES = 3;

const ENDS = ["turn_ended", "turn_failed", "interrupted"];

/** The observation that ended the session's turn, if the person could now type the next prompt. */
function endOfTurn({ attended, turnAt, dialogs, recap, stop }: Watch): Watch["recap"][number] | undefined {
  if (!attended || turnAt !== undefined || dialogs.length > 0 || stop?.withheld) return undefined;
  const end = recap.findLast(({ observation }) => !observation.actor && ENDS.includes(observation.kind));
  return end?.observation.kind === "turn_ended" && end.observation.closing === "dialog" ? undefined : end;
}

/** Offers a reply once to each turn that has ended, for as long as its agent can take one. */
export class Replies {
  readonly #surroundings: Surroundings;
  /** `seq` is the turn's end. */
  readonly #held = new Map<Watch, { seq: number; ask?: HeldAsk; isAnswered?: boolean }>();

  /** By agent, how many replies in a row have failed. */
  readonly #failures = new Map<string, number>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  follow(watches: Watch[], answererOf: (watch: Watch) => CourierAnswerer | undefined): void {
    const ends = new Map(watches.map((watch) => [watch, endOfTurn(watch)]));
    for (const [watch, { seq, ask, isAnswered }] of this.#held) {
      const isSameTurn = ends.get(watch)?.seq === seq;
      if (isSameTurn && (isAnswered || answererOf(watch)?.takesReply(watch))) continue;
      if (!isAnswered) ask?.close("gone");
      this.#held.delete(watch);
    }
    for (const [watch, end] of ends) {
      const answerer = this.#held.has(watch) ? undefined : answererOf(watch);
      if (end && answerer?.takesReply(watch)) this.#offer(watch, end, answerer);
    }
  }

  stop(): void {
    for (const { ask } of this.#held.values()) ask?.close("gone");
    this.#held.clear();
  }

  #offer(watch: Watch, { seq, observation }: Watch["recap"][number], answerer: CourierAnswerer): void {
    const { spool, sendText, warn } = this.#surroundings;
    const { agent, sessionId } = watch;
    const text = ("message" in observation && observation.message) || "";
    const complete = !text.includes(MASK) && !(text.includes("…") && text.length > LIMITS.messageChars / 2);
    const draft = { kind: "reply", text, complete, deniable: false } as const;
    const ask = holdAsk({ spool, draft, agent, sessionId, at: Date.now(), sendText: sendText(watch) });
    const held = { seq, ask, isAnswered: false };
    this.#held.set(watch, held);
    ask?.answer
      .then(async (answer) => {
        if (!answer || !("text" in answer)) return;
        held.isAnswered = true;
        await answerer.reply(watch, answer.text);
        ask.close("applied");
        this.#failures.delete(agent);
      })
      .catch((error: unknown) => {
        ask.close("gone");
        // If a turn has begun meanwhile, the terminal was first. Otherwise the person may try again.
        if (this.#held.get(watch) !== held) return;
        this.#held.delete(watch);
        this.#noteFailure(agent, error);
      })
      .catch(warn);
  }

  #noteFailure(agent: string, error: unknown): void {
    const { spool, warn } = this.#surroundings;
    const failures = (this.#failures.get(agent) ?? 0) + 1;
    this.#failures.set(agent, failures % MOST_FAILURES);
    if (failures < MOST_FAILURES) warn(error);
    else turnAnsweringOff(spool.home, agent, `replies keep failing (${messageOf(error)})`);
  }
}
