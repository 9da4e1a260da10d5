import { type BackgroundTask, cutText, LIMITS } from "@agentbeacon/contract";
import { closeDialogs } from "./dialogs.ts";
import { isBackgroundWait, isDeclaredWait, MAIN } from "./facts.ts";
import { MINUTE, type Step, sentences } from "./step.ts";
import { addWait, closeWaits } from "./waits.ts";

const SHELL_DEADLINE = 10 * MINUTE;

/** A scheduled wake-up may fire this late. */
const WAKE_UP_GRACE = 2 * MINUTE;

/** How long an agent gets to resume work after its last background task ends, before the turn's result is shown. */
const WAKE_WITHIN = 15_000;

/** Gives each task that outlives the turn a wait, and ends those of the tasks that are gone. */
export function waitForBackground(step: Step, running: BackgroundTask[]): void {
  const { facts, context } = step;
  facts.wakeBy = null;
  closeWaits(step, "completed", (wait) => isBackgroundWait(wait) && !running.some(({ id }) => id === wait.id));
  for (const { id, type, description, wakesInMs } of running) {
    if (facts.waits.some((wait) => isBackgroundWait(wait) && wait.id === id)) continue;
    const usual = type === "shell" ? SHELL_DEADLINE : context.rules.defaultDeadline;
    addWait(step, {
      id,
      handle: null,
      named: false,
      actor: MAIN,
      deadline: step.at + (wakesInMs === undefined ? usual : wakesInMs + WAKE_UP_GRACE),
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

/** From now on no turn waits for these tasks. */
export function stopWaitingFor({ facts }: Step, tasks: readonly BackgroundTask[]): void {
  facts.expiredTasks = [...new Set([...facts.expiredTasks, ...tasks.map(({ id }) => id)])].slice(
    -LIMITS.waitsPerSession,
  );
}

/** Whether the result of an attended turn may stand while this task runs on. A subagent has to be waited for. */
export function mayRunOn({ facts }: Step, id: string): boolean {
  return facts.attended && facts.tasks.some((task) => task.id === id && task.type === "shell");
}

/** Gives up waiting for a command that may be a server. The turn's result then names it as still running. */
export function letRunOn(step: Step, id: string): void {
  const { facts } = step;
  stopWaitingFor(
    step,
    facts.tasks.filter((task) => task.id === id),
  );
  for (const { about } of closeWaits(step, "ended", (wait) => isBackgroundWait(wait) && wait.id === id)) {
    if (facts.result?.status !== "completed") continue;
    const note = `Still running: ${about}`;
    const said = facts.result.message && cutText(facts.result.message, LIMITS.messageChars - note.length - 1);
    facts.result.message = sentences(said, note);
  }
}

export function startTask(step: Step, task: BackgroundTask): void {
  const { facts } = step;
  // A courier reports a task again, as endless, once it has found it to be a server.
  if (task.endless && mayRunOn(step, task.id)) letRunOn(step, task.id);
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
