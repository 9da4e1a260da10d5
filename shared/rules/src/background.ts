import type { BackgroundTask } from "@agentbeacon/contract";
import { closeDialogs } from "./dialogs.ts";
import { isBackgroundWait, isDeclaredWait, MAIN } from "./facts.ts";
import { MINUTE, type Step } from "./step.ts";
import { addWait, closeWaits } from "./waits.ts";

const SHELL_DEADLINE = 10 * MINUTE;

/** How long an agent gets to resume work after its last background task ends, before the turn's result is shown. */
const WAKE_WITHIN = 15_000;

/** Gives each task that outlives the turn a wait, and ends those of the tasks that are gone. */
export function waitForBackground(step: Step, running: BackgroundTask[]): void {
  const { facts, context } = step;
  facts.wakeBy = null;
  closeWaits(step, "completed", (wait) => isBackgroundWait(wait) && !running.some(({ id }) => id === wait.id));
  for (const { id, type, description } of running) {
    if (facts.waits.some((wait) => isBackgroundWait(wait) && wait.id === id)) continue;
    addWait(step, {
      id,
      handle: null,
      named: false,
      actor: MAIN,
      deadline: step.at + (type === "shell" ? SHELL_DEADLINE : context.rules.defaultDeadline),
      next: null,
      onDeadline: "needs_attention",
      about: description ?? (type === "shell" ? "a background command" : "a subagent"),
    });
  }
}

/** Ends the waits for background tasks, because the agent is no longer idle and waiting for them. */
export function forgetBackground(step: Step): void {
  step.facts.wakeBy = null;
  closeWaits(step, "ended", isBackgroundWait);
}

export function startTask({ facts }: Step, task: BackgroundTask): void {
  facts.tasks = [...facts.tasks.filter(({ id }) => id !== task.id), task];
}

export function endTask(step: Step, id: string): void {
  const { facts } = step;
  facts.tasks = facts.tasks.filter((task) => task.id !== id);
  closeDialogs(step, ({ actor }) => actor === id);
  closeWaits(step, "ended", (wait) => isDeclaredWait(wait) && !wait.named && wait.actor === id);
  const closed = closeWaits(step, "completed", (wait) => isBackgroundWait(wait) && wait.id === id);

  const overdue = facts.notices.filter(({ from, ref }) => from === "background" && ref === id);
  facts.notices = facts.notices.filter((standing) => !overdue.includes(standing));
  if (overdue.length > 0) step.history.push({ type: "wait", action: "late", ref: id });
  if (closed.length + overdue.length > 0 && facts.turn === "over" && !facts.waits.some(isBackgroundWait)) {
    facts.wakeBy = step.context.now + WAKE_WITHIN;
  }
}
