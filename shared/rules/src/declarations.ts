import { type Declaration, isOutcome, type Outcome } from "@agentbeacon/contract";
import { closeDialogs } from "./dialogs.ts";
import {
  type Facts,
  isBackgroundWait,
  isDeclaredWait,
  isNewerThan,
  MAIN,
  type News,
  type OpenWait,
  type StandingNews,
} from "./facts.ts";
import { askAgain, isEarlierQuestion, keepClosingQuestion } from "./questions.ts";
import { MINUTE, repeatOrCreateNews, type Step } from "./step.ts";
import { closeWaits, openWait, takeLateResult } from "./waits.ts";

/**
 * Whether a report is older than the session's newest. Its `at` is compared only with those of the same session, so a
 * sender's wrong clock does no harm.
 */
export function isOutOfOrder(facts: Facts, reportedAt: number, wallNow: number): boolean {
  if (facts.reportedAt === null || reportedAt >= facts.reportedAt) return false;
  const clockWasPutRight = facts.reportedAt - wallNow > 5 * MINUTE && Math.abs(reportedAt - wallNow) < MINUTE;
  return !clockWasPutRight;
}

export function recordReport(step: Step, action: string, { status, message }: Declaration): void {
  step.history.push({ type: "report", action, status, reason: null, message: message ?? null, at: step.at });
}

function endWaits(step: Step, { status, message, resolves = [], wait: request }: Declaration, actor: string): void {
  for (const standing of step.facts.notices) {
    const { expired, ref: handle, next = null } = standing;
    if (expired && resolves.includes(expired.id) && !isNewerThan(standing, step.at))
      takeLateResult(step, { handle, id: expired.id, next }, { outcome: "completed", message });
  }
  closeWaits(step, "completed", (wait) => isDeclaredWait(wait) && resolves.includes(wait.id));
  closeWaits(step, "ended", (wait) => {
    if (actor !== MAIN && wait.actor !== actor) return false;
    if (status === "failed" && actor === MAIN) return true;
    if (isBackgroundWait(wait)) return isOutcome(status);
    return !wait.named && !(status === "waiting" && wait.id === request?.id);
  });
}

/**
 * News for a declared outcome. A repeat is not news, unless the earlier alert was given up or the session left the
 * board.
 */
function declaredNews(step: Step, current: News | null, status: Outcome, message: string | undefined): News {
  const { shown, notices } = step.facts;
  if (status === "needs_attention" && notices.some(isEarlierQuestion)) return askAgain(step, { status, message });
  return repeatOrCreateNews(step, shown?.givenUp || shown?.left ? null : current, { status, message });
}

/** Whether the declaration would have ended or extended this wait. */
function settlesWait({ status, resolves, wait }: Declaration, { id, named }: Pick<OpenWait, "id" | "named">): boolean {
  return !named || status === "failed" || resolves?.includes(id) || (status === "waiting" && wait?.id === id);
}

/**
 * Whether standing news survives a declaration by the main agent. An earlier turn's question does. A subagent's does, unless an outcome is
 * declared. So does news of a wait that is newer than the declaration, unless the declaration would have settled that
 * wait.
 */
function outlastsDeclaration(step: Step, standing: StandingNews, declaration: Declaration): boolean {
  if (isEarlierQuestion(standing)) return true;
  if (standing.from === "subagent") return !isOutcome(declaration.status);
  return isNewerThan(standing, step.at) && !(standing.expired && settlesWait(declaration, standing.expired));
}

/** A subagent can ask for the person and can wait, but its result is its parent's business. */
function declareAsSubagent(step: Step, declaration: Declaration, actor: string): void {
  const { facts } = step;
  const { status, message } = declaration;
  const asked = facts.notices.find(({ from, ref }) => from === "subagent" && ref === actor) ?? null;
  facts.notices = facts.notices.filter((standing) => standing !== asked);
  if (status === "needs_attention") {
    facts.notices.push({ ...declaredNews(step, asked, status, message), from: "subagent", ref: actor });
  } else {
    recordReport(step, "subagent", declaration);
  }
  if (facts.turn === "none") facts.turn = "busy";
}

function declareAsAgent(step: Step, declaration: Declaration): void {
  const { facts } = step;
  const { status, message, task } = declaration;
  // Once the agent's process is over, this is a script that has checked the work, and its word stands.
  if (facts.stoppedAt !== undefined) keepClosingQuestion(step);
  facts.task = task ?? facts.task;
  facts.stoppedAt = undefined;
  facts.turn = status === "working" ? "busy" : "resting";
  facts.result = null;
  facts.wakeBy = null;
  facts.notices = facts.notices.filter((standing) => outlastsDeclaration(step, standing, declaration));
  if (status !== "completed" && status !== "waiting") facts.owedNext = null;
  facts.progress = isOutcome(status) ? null : (message ?? null);
  if (!isOutcome(status)) {
    facts.declared = null;
    return;
  }
  facts.declared = declaredNews(step, facts.declared, status, message);

  if (status === "completed" && facts.waits.length > 0) {
    const ids = JSON.stringify(facts.waits.map(({ id }) => id));
    step.note = `Still waiting: ${ids} is open. If it is done, report again with resolves: ${ids}, or resolve it by its handle.`;
  }
}

/** Applies a declaration: the status that an agent or a script gives for itself. */
export function declare(step: Step, given: Declaration, actor: string): void {
  const { facts } = step;
  // Only the end of a loop's tick shows whether it was the last, so its success is not told before then.
  const endsTick = facts.inTick && facts.turn === "busy" && !facts.supervisor && given.status === "completed";
  const declaration: Declaration = endsTick ? { ...given, status: "working" } : given;
  if (declaration.project) {
    facts.project = declaration.project;
    facts.projectDeclared = true;
  }
  facts.branch = declaration.branch ?? facts.branch;
  facts.ended = false;

  // An actor that can call the status tool is no longer waiting at a dialog.
  closeDialogs(step, (dialog) => dialog.actor === actor);
  endWaits(step, declaration, actor);
  if (declaration.status === "waiting") openWait(step, declaration, actor);
  if (actor === MAIN) declareAsAgent(step, declaration);
  else declareAsSubagent(step, declaration, actor);
}
