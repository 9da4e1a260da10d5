import type { ObservationOf } from "@agentbeacon/contract";
import { forgetBackground, waitForBackground } from "./background.ts";
import { closeDialogs, noteRefusals, passDialogs } from "./dialogs.ts";
import { isBackgroundWait, isBadNews, isDeclaredWait, isNewerThan, MAIN } from "./facts.ts";
import { createNews, type NewsDraft, repeatOrCreateNews, type Step, seePerson, sentences } from "./step.ts";

/** A question mark in any script, before closing quotes, brackets, Markdown or an emoji. */
const ENDS_IN_QUESTION = /[?？؟\u037e][\s"'”’»)\]*_`\p{Extended_Pictographic}\p{Variation_Selector}]*$/u;

export const refusal = (what: string): NewsDraft & { message: string } => ({
  status: "needs_attention",
  reason: "permission",
  message: `Nobody could grant: ${what}`,
});

/** The main agent is at work. */
export function beBusy(step: Step): void {
  const { facts } = step;
  facts.turn = "busy";
  facts.ended = false;
  facts.result = null;
  facts.justDenied = false;
  forgetBackground(step);
  if (facts.declared?.reason === "wait_resolved") facts.declared = null;
}

export function beginTurn(step: Step, { task, automatic }: ObservationOf<"prompt">): void {
  const { facts } = step;
  beBusy(step);
  closeDialogs(step, ({ actor }) => actor === MAIN);
  facts.progress = null;
  if (automatic) {
    // Acknowledged bad news becomes standing news. It still keeps this turn from showing as a success, but a new
    // question or error can now replace it.
    if (isBadNews(facts.declared) && facts.declared.acknowledged) {
      facts.notices.push({ ...facts.declared, from: "earlier_turn", ref: "" });
      facts.declared = null;
    }
    return;
  }

  if (facts.attended) seePerson(step);
  if (!facts.supervisor?.ownsTask) facts.task = task ?? facts.task;
  facts.declared = null;
  facts.refused = null;
  facts.notices = facts.notices.filter(
    (standing) => (standing.from === "run" && facts.supervisor) || isNewerThan(standing, step.at),
  );
}

export function seeActivity(
  step: Step,
  { actor = MAIN, call, finished }: ObservationOf<"activity">,
  late: boolean,
): void {
  const { facts } = step;
  const passed = passDialogs(step, actor, call);
  if (!call)
    noteRefusals(
      step,
      passed.filter((dialog) => dialog.call !== null),
    );
  // A tool that outlives its turn, or a subagent at work, does not revive a finished session.
  const wakes = facts.turn === "none" || (actor === MAIN && (!finished || facts.turn === "busy"));
  if (wakes && !late) beBusy(step);
}

/**
 * Whether the declared outcome is the turn's result. A declared `completed` is dropped if work went on and did not end
 * well.
 */
function declarationStands({ facts }: Step, endsWell: boolean): boolean {
  if (facts.declared?.status === "completed" && facts.turn === "busy" && !endsWell) facts.declared = null;
  return facts.declared !== null;
}

export function interrupt(step: Step): void {
  const { facts } = step;
  seePerson(step);
  facts.attended = true;
  facts.everInterrupted = true;
  facts.blocks = [];
  if (facts.turn === "over") return;
  facts.turn = "over";
  facts.tasks = [];
  facts.declared = null;
  facts.result = createNews(step, {
    status: "needs_attention",
    reason: "interrupted",
    message: "Interrupted, and waiting for you.",
  });
}

export function endTurn(step: Step, { message, ending, background }: ObservationOf<"turn_ended">): void {
  const { facts } = step;
  const endedBadly = facts.result?.status === "failed" || facts.result?.reason === "interrupted";
  if (facts.ended || (facts.turn === "over" && (endedBadly || (!message && !background)))) return;
  if (facts.justDenied) {
    interrupt(step);
    return;
  }

  facts.tasks = background ?? facts.tasks;
  const running = facts.tasks.filter(({ id, endless }) => !endless && !facts.expiredTasks.includes(id));
  const gone = (actor: string): boolean => background !== undefined && !background.some(({ id }) => id === actor);
  noteRefusals(
    step,
    closeDialogs(step, ({ actor }) => actor === MAIN || gone(actor)),
  );
  facts.notices = facts.notices.filter(
    ({ from }) => from !== "background" && (from !== "run" || facts.supervisor || running.length > 0),
  );

  const asks = step.context.rules.questions && ENDS_IN_QUESTION.test(ending ?? message ?? "");
  const stands = declarationStands(step, !facts.refused && !asks && running.length === 0);
  facts.turn = "over";
  if (stands) return;

  waitForBackground(step, running);
  const said: NewsDraft = asks
    ? { status: "needs_attention", reason: "question", message }
    : { status: "completed", message };
  facts.result = repeatOrCreateNews(step, facts.result, {
    ...(facts.refused && running.length === 0 ? refusal(facts.refused) : said),
    inferred: true,
  });
}

/**
 * Makes the turn's result final, once no background work can wake the agent. A refused permission overrides
 * `completed`.
 */
export function letResultStand(step: Step): void {
  const { facts } = step;
  facts.wakeBy = null;
  if (facts.refused && facts.result?.status === "completed")
    facts.result = createNews(step, { ...refusal(facts.refused), inferred: true });
}

export function failTurn(step: Step, { message = "The turn ended in an error." }: ObservationOf<"turn_failed">): void {
  const { facts } = step;
  if (facts.ended || facts.result?.reason === "interrupted") return;
  closeDialogs(step, ({ actor }) => actor === MAIN);
  forgetBackground(step);
  const stands = declarationStands(step, false);
  facts.turn = "over";
  if (stands || facts.result?.reason === "error") return;
  facts.result = createNews(step, { status: "failed", reason: "error", message, inferred: true });
}

/** The agent's process is over. What it leaves unfinished is a failure, whatever it said last. */
export function concludeProcess(step: Step): void {
  const { facts } = step;
  if (facts.wakeBy !== null) letResultStand(step);
  const abandoned = facts.waits.filter(isBackgroundWait);
  const unfinished = facts.turn === "busy" || (facts.turn === "resting" && !facts.waits.some(isDeclaredWait));
  const stands = declarationStands(step, false) || (facts.result !== null && facts.result.status !== "completed");
  facts.blocks = [];
  facts.tasks = [];
  facts.turn = "over";
  forgetBackground(step);
  if (stands || (abandoned.length === 0 && !unfinished)) return;

  const work = abandoned.map(({ about, id }) => about ?? id).join(", ");
  facts.notices = facts.notices.filter(({ from }) => from === "wait" || from === "subagent");
  facts.result = createNews(step, {
    status: "failed",
    reason: work ? "abandoned_wait" : "no_verdict",
    message: work
      ? sentences(`It ended while background work was open: ${work}.`, facts.result?.message)
      : "It ended without a result. Its work may be half done.",
    inferred: true,
  });
}

/** Ends a session. An attended one that the person closed leaves the board, unless a newer report has come (`late`). */
export function endSession(step: Step, { died }: ObservationOf<"ended">, late = false): void {
  const { facts } = step;
  if (facts.ended || facts.turn === "none") return;
  concludeProcess(step);
  if (facts.supervisor) return;
  facts.ended = true;
  step.final = true;
  if (facts.attended && !died && !late) {
    facts.declared = null;
    facts.result = null;
    facts.notices = facts.notices.filter(({ from }) => from === "wait");
  }
  facts.everInterrupted = false;
}
