import { type Declaration, isOutcome } from "@agentbeacon/contract";
import { clearBlocks } from "./blocks.ts";
import { type Facts, isBackgroundWait, isDeclaredWait, MAIN } from "./facts.ts";
import { MINUTE, newSignal, type Step, sameOrNewSignal } from "./step.ts";
import { closeWaits, openWait } from "./waits.ts";

/** A plain report's `at` is compared only with earlier ones of its session, so a wrong clock does no harm. */
export function isOutOfOrder(facts: Facts, reportedAt: number, wallNow: number): boolean {
  if (facts.reportedAt === null || reportedAt >= facts.reportedAt) return false;
  const clockWasPutRight = facts.reportedAt - wallNow > 5 * MINUTE && Math.abs(reportedAt - wallNow) < MINUTE;
  return !clockWasPutRight;
}

export function recordReport(step: Step, action: string, { status, message }: Declaration): void {
  step.happenings.push({ type: "report", action, status, reason: null, message: message ?? null, at: step.at });
}

function endWaits(step: Step, { status, resolves = [], wait: request }: Declaration, actor: string): void {
  closeWaits(step, "completed", (wait) => isDeclaredWait(wait) && resolves.includes(wait.id));
  closeWaits(step, "ended", (wait) => {
    if (actor !== MAIN && wait.actor !== actor) return false;
    if (status === "failed" && actor === MAIN) return true;
    if (isBackgroundWait(wait)) return isOutcome(status);
    return !wait.named && !(status === "waiting" && wait.id === request?.id);
  });
}

/** A subagent can ask for the person and can wait, but its result is its parent's business. */
function declareAsSubagent(step: Step, declaration: Declaration, actor: string): void {
  const { facts } = step;
  const { status, message } = declaration;
  const asked = facts.notices.find(({ from, ref }) => from === "subagent" && ref === actor) ?? null;
  facts.notices = facts.notices.filter((notice) => notice !== asked);
  if (status === "needs_attention") {
    facts.notices.push({ ...sameOrNewSignal(step, asked, { status, message }), from: "subagent", ref: actor });
  } else {
    recordReport(step, "subagent", declaration);
  }
  if (facts.turn === "none") facts.turn = "busy";
}

function declareAsAgent(step: Step, { status, message, task }: Declaration): void {
  const { facts } = step;
  facts.task = task ?? facts.task;
  facts.turn = status === "working" ? "busy" : "resting";
  facts.result = null;
  facts.wakeBy = null;
  facts.notices = facts.notices.filter(({ from }) => from === "subagent" && !isOutcome(status));
  if (status !== "completed" && status !== "waiting") facts.owedNext = null;
  facts.progress = isOutcome(status) ? null : (message ?? null);
  if (!isOutcome(status)) {
    facts.declared = null;
    return;
  }
  // Once an alert was given up or its session has left the board, the same words are news again.
  const forgotten = facts.shown?.givenUp || facts.shown?.left;
  facts.declared = forgotten
    ? newSignal(step, { status, message })
    : sameOrNewSignal(step, facts.declared, { status, message });

  if (status === "completed" && facts.waits.length > 0) {
    const ids = JSON.stringify(facts.waits.map(({ id }) => id));
    step.note = `Still waiting: ${ids} is open. If it is done, report again with resolves: ${ids}, or resolve it by its handle.`;
  }
}

/** What an agent or a script says of itself. */
export function declare(step: Step, declaration: Declaration, actor: string): void {
  const { facts } = step;
  if (declaration.project) {
    facts.project = declaration.project;
    facts.projectDeclared = true;
  }
  facts.branch = declaration.branch ?? facts.branch;
  facts.ended = false;

  // Whoever can call a tool is not at a dialog.
  clearBlocks(step, (block) => block.actor === actor);
  endWaits(step, declaration, actor);
  if (declaration.status === "waiting") openWait(step, declaration, actor);
  if (actor === MAIN) declareAsAgent(step, declaration);
  else declareAsSubagent(step, declaration, actor);
}
