import type { ObservationOf } from "@agentbeacon/contract";
import { forgetBackground, stopWaitingFor, waitForBackground } from "./background.ts";
import { closeDialogs, noteRefusals, passDialogs } from "./dialogs.ts";
import { type Facts, isBackgroundWait, isBadNews, isDeclaredWait, isNewerThan, MAIN } from "./facts.ts";
import {
  askAgain,
  dropEarlierQuestion,
  endsInQuestion,
  keepClosingQuestion,
  keepReportedQuestion,
} from "./questions.ts";
import { createNews, type NewsDraft, repeatOrCreateNews, type Step, seePerson, sentences } from "./step.ts";

/** A hook that is installed twice reports the same Stop twice, at most this far apart. */
const SAME_STOP_WITHIN = 2000;

export const refusal = ({ deniedRemotely }: Facts, what: string): NewsDraft & { message: string } => ({
  status: "needs_attention",
  reason: "permission",
  message: `${deniedRemotely ? "You denied" : "Nobody could grant"}: ${what}`,
});

/** The main agent is at work. */
export function beBusy(step: Step): void {
  const { facts } = step;
  keepClosingQuestion(step);
  keepReportedQuestion(step);
  facts.turn = "busy";
  facts.stoppedAt = undefined;
  facts.ended = false;
  facts.result = null;
  facts.justDenied = false;
  forgetBackground(step);
  if (facts.declared?.reason === "wait_resolved") facts.declared = null;
}

export function beginTurn(step: Step, prompt: ObservationOf<"prompt">): void {
  const { facts } = step;
  const { task, automatic, scheduled, withdraws, follows } = prompt;
  if (follows !== undefined && (follows !== facts.stoppedAt || facts.ended)) return;
  if (withdraws && facts.result?.inferred) facts.result = null;
  // A command holds up only the turn that began it. The turns that its agent's other tasks wake belong to that one.
  if (facts.attended && (scheduled || !automatic))
    stopWaitingFor(
      step,
      facts.tasks.filter(({ type }) => type === "shell"),
    );
  if (scheduled && facts.declared?.status === "completed") facts.declared = null;
  beBusy(step);
  facts.progress = null;
  facts.inTick = scheduled || undefined;
  if (automatic) {
    for (const dialog of facts.blocks) dialog.predatesTurn = true;
    // Acknowledged bad news becomes standing news. It still keeps this turn from showing as a success, but a new
    // question or error can now replace it.
    if (isBadNews(facts.declared) && facts.declared.acknowledged) {
      facts.notices.push({ ...facts.declared, from: "earlier_turn", ref: "" });
      facts.declared = null;
    }
    return;
  }

  closeDialogs(step, ({ actor }) => actor === MAIN);
  if (facts.attended && !facts.repliedRemotely) seePerson(step);
  facts.repliedRemotely = undefined;
  if (!facts.supervisor?.ownsTask) facts.task = task ?? facts.task;
  facts.declared = null;
  facts.refused = null;
  facts.deniedRemotely = undefined;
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
  // A subagent that the interruption takes with it has its own end reported. Any other is still at its dialog.
  closeDialogs(step, ({ actor }) => actor === MAIN);
  if (facts.turn === "over") return;
  facts.turn = "over";
  facts.tasks = facts.tasks.filter(
    ({ id, type }) => type === "shell" || facts.blocks.some(({ actor }) => actor === id),
  );
  dropEarlierQuestion(step);
  facts.declared = null;
  facts.result = createNews(step, {
    status: "needs_attention",
    reason: "interrupted",
    message: "Interrupted, and waiting for you.",
  });
}

export function endTurn(step: Step, ending: ObservationOf<"turn_ended">): void {
  const { facts } = step;
  const { message, background } = ending;
  const endedBadly = facts.result?.status === "failed" || facts.result?.reason === "interrupted";
  const isBare = !message && !background && !ending.closing && !ending.ending;
  if (facts.ended || (facts.turn === "over" && (endedBadly || isBare))) return;
  if (facts.justDenied) {
    interrupt(step);
    return;
  }

  facts.tasks = background ?? facts.tasks;
  const running = facts.tasks.filter(({ id, endless }) => !endless && !facts.expiredTasks.includes(id));
  // A listed subagent may have subagents of its own, which are not listed.
  const subagentsGone =
    background?.every(({ type, wakesInMs }) => type === "shell" || wakesInMs !== undefined) ?? false;
  noteRefusals(
    step,
    closeDialogs(step, ({ actor, predatesTurn }) => (actor === MAIN ? !predatesTurn : subagentsGone)),
  );
  facts.notices = facts.notices.filter(
    ({ from }) => from !== "background" && (from !== "run" || facts.supervisor || running.length > 0),
  );

  // An end that follows an end closes a turn that began with no hook, as one does that a teammate's message begins.
  const asks = endsInQuestion(step, ending);
  if (!asks || facts.result?.message !== (message ?? null)) keepClosingQuestion(step);
  // A reported `completed` outranks its own turn's closing words, but not a dialog, nor a later turn's question.
  const isLaterTurn = facts.turn === "over" && ending.at - (facts.stoppedAt ?? ending.at) > SAME_STOP_WITHIN;
  if (asks && facts.declared?.status === "completed" && (ending.closing === "dialog" || isLaterTurn))
    facts.declared = null;
  facts.stoppedAt = ending.at;
  const stands = declarationStands(step, !facts.refused && !asks && running.length === 0);
  facts.turn = "over";
  if (stands) return;

  waitForBackground(step, running);
  const question: NewsDraft = {
    status: "needs_attention",
    reason: "question",
    message,
    atDialog: ending.closing === "dialog",
  };
  const said: NewsDraft = asks ? question : { status: "completed", message };
  const draft = { ...(facts.refused && running.length === 0 ? refusal(facts, facts.refused) : said), inferred: true };
  const isNewQuestion = draft.status === "needs_attention" && facts.result?.message !== (draft.message ?? null);
  facts.result = isNewQuestion ? askAgain(step, draft) : repeatOrCreateNews(step, facts.result, draft);
}

/**
 * Makes the turn's result final, once no background work can wake the agent. A refused permission overrides
 * `completed`.
 */
export function letResultStand(step: Step): void {
  const { facts } = step;
  facts.wakeBy = null;
  if (facts.refused && facts.result?.status === "completed")
    facts.result = createNews(step, { ...refusal(facts, facts.refused), inferred: true });
}

export function failTurn(step: Step, { message: given, limit }: ObservationOf<"turn_failed">): void {
  const { facts } = step;
  const message = given ?? (limit ? "It has hit a usage limit." : "The turn ended in an error.");
  if (facts.ended || facts.result?.reason === "interrupted") return;
  if (!limit?.sleeps) closeDialogs(step, ({ actor }) => actor === MAIN);
  forgetBackground(step);
  keepClosingQuestion(step);
  const stands = declarationStands(step, false);
  facts.turn = "over";
  facts.stoppedAt = undefined;
  if (stands || facts.result?.reason === "error") return;
  facts.result = createNews(step, { status: "failed", reason: "error", message, limit, inferred: true });
}

const isInMidTurn = ({ turn, blocks }: Facts): boolean => turn === "busy" || blocks.length > 0;

/** The agent's process is over. What it leaves unfinished is a failure, whatever it said last. */
export function concludeProcess(step: Step): void {
  const { facts } = step;
  if (facts.wakeBy !== null) letResultStand(step);
  const abandoned = facts.waits.filter(isBackgroundWait);
  const unfinished = isInMidTurn(facts) || (facts.turn === "resting" && !facts.waits.some(isDeclaredWait));
  const stands = declarationStands(step, false) || (facts.result !== null && facts.result.status !== "completed");
  facts.blocks = [];
  facts.tasks = [];
  facts.turn = "over";
  facts.stoppedAt = undefined;
  if (facts.result?.atDialog) facts.result.atDialog = undefined;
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

/**
 * Ends a session. An attended one that was closed between turns leaves the board, unless a newer report has come
 * (`late`). In mid-turn an agent says the same goodbye to SIGTERM as to the person, so its failure stays.
 */
export function endSession(step: Step, { died, byPerson }: ObservationOf<"ended">, late = false): void {
  const { facts } = step;
  if (facts.ended || facts.turn === "none") return;
  // A plan that waits for approval leaves its turn as unfinished as any other dialog does.
  if (facts.result?.atDialog && !facts.supervisor) [facts.result, facts.turn] = [null, "busy"];
  const wouldGoOn = facts.tasks.some(({ id, type }) => type !== "shell" && facts.waits.some((wait) => wait.id === id));
  // A resent end has had its alert, and may have been acknowledged in what the gateway lost.
  const cutShort = !step.resent && (isInMidTurn(facts) || (wouldGoOn && byPerson === false));
  concludeProcess(step);
  if (facts.attended && cutShort && byPerson && facts.result?.reason === "no_verdict") facts.result.acknowledged = true;
  if (facts.supervisor) return;
  facts.ended = true;
  step.final = true;
  if (facts.attended && !died && !late && !cutShort) {
    facts.declared = null;
    facts.result = null;
    facts.notices = facts.notices.filter(({ from }) => from === "wait");
  }
  facts.everInterrupted = false;
}
