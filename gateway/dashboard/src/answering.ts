import { type Answer, type Ask, codeOf, formOf, messageOf, type Session } from "@agentbeacon/contract";
import { fateOf } from "./answer-words.ts";
import { get, post } from "./api.ts";
import { sharedState } from "./shared-state.ts";
import { titleOf } from "./wording.ts";

/** Good news leaves by itself. Any other stays until the person closes it. */
const APPLIED_SHOWN_MS = 8000;
/** The pauses between looks at an answer that is not confirmed: about half a minute in all. */
const LOOKS_MS = [100, 200, 300, 400, 1000, 1000, 2000, 2000, 3000, 5000, 5000, 10_000];

/** What became of an answer that was given on this page. */
export interface Outcome {
  id: string;
  key: string;
  title: string;
  words: string;
  /** After `failed`, the ask may still be answered. */
  stage: "sending" | "sent" | "applied" | "late" | "failed";
}

export const outcomes = sharedState<Outcome[]>([]);

export function dismiss(outcome: Outcome): void {
  outcomes.set(outcomes.get().filter((other) => other !== outcome));
}

/** What the person has typed or chosen, and not yet got through. */
export interface Draft {
  text?: string;
  choices?: string[][];
  /** The ask for which the text box was unfolded. */
  unfolded?: string;
}

export const drafts = sharedState<Record<string, Draft | undefined>>({});

/** A reply's draft belongs to its session, so that it is still there if the turn that it was meant for has passed. */
export const draftName = ({ key, ask }: Session): string => (ask && ask.kind !== "reply" ? ask.id : `reply ${key}`);

export function keepDraft(session: Session, draft: Draft | undefined): void {
  drafts.set({ ...drafts.get(), [draftName(session)]: draft });
}

export const readAsk = async (id: string): Promise<Ask> => (await get<{ ask: Ask }>(`asks/${id}`)).ask;

/** Sends the answer at once, and follows it. `me` is the name of this browser's token. */
export async function sendAnswer(session: Session, id: string, answer: Answer, me: string): Promise<void> {
  const { key } = session;
  const outcome: Outcome = { id, key, title: titleOf(session), words: "Sending…", stage: "sending" };
  const stays = (other: Outcome): boolean =>
    other.key === key ? ["sending", "sent"].includes(other.stage) : other.stage !== "applied";
  outcomes.set([...outcomes.get().filter(stays), outcome]);

  function say(stage: Outcome["stage"], words: string): void {
    const shown = outcomes.get();
    // Bad news comes back even if the person has closed "Sent".
    const returns = stage === "late" && outcome.stage !== stage && !shown.includes(outcome);
    Object.assign(outcome, { stage, words });
    outcomes.set(returns ? [...shown, outcome] : [...shown]);
  }
  let refused = false;
  function tell(ask: Ask): void {
    // A later try at the same ask speaks for it.
    if (ask.state === "open" || outcomes.get().some((other) => other.id === id && other !== outcome)) return;
    const mine = !refused && ask.answered?.by === me && ask.answered.form === formOf(answer);
    say(mine && ask.state !== "gone" ? ask.state : "late", fateOf(ask, mine));
    if (outcome.stage !== "applied") return;
    keepDraft(session, undefined);
    setTimeout(dismiss, APPLIED_SHOWN_MS, outcome);
  }
  // If a look fails, what was said last is still all that is known.
  const look = (): Promise<void> => readAsk(id).then(tell, (error) => console.warn("Could not read the ask:", error));

  try {
    tell((await post<{ ask: Ask }>(`asks/${id}/answer`, answer)).ask);
  } catch (error) {
    // Without a refusal from the gateway itself, the answer may have arrived all the same.
    refused = ![undefined, "unreachable"].includes(codeOf(error));
    say("failed", `${refused ? "Not sent." : "Not known whether it was sent."} ${messageOf(error)}`);
    if (codeOf(error) === "conflict") await look();
    if (refused) return;
  }
  // `gone` is not the last word: a session can close just before its work machine confirms.
  for (const ms of LOOKS_MS) {
    if (outcome.stage === "applied") return;
    await new Promise((resolve) => setTimeout(resolve, ms));
    await look();
  }
  if (outcome.stage === "sent") say("sent", "Sent, but not confirmed. Check the terminal.");
}
