import type { BackgroundTask } from "@agentbeacon/contract";
import type { Hook, ObservationDraft, Reading } from "../adapter.ts";
import { fields, list, text } from "../payload.ts";

// A Stop lists the background tasks, but keeps an idle teammate in that list, and under an id that its hooks do not
// use. So the subagents that are at work are also followed by their own hooks, in a memory that outlasts a turn.

const OVER = /^(?:completed|failed|killed|stopped|cancell?ed)$/;
const STOPS_WORK = ["SubagentStop", "Stop", "StopFailure", "TeammateIdle"];
const LAUNCHES = /^(?:Agent|Task)$/;

/** A memory key, set while the main agent waits for a call that has launched a subagent. */
const LAUNCHING = "launching";

const atWork = ({ memoryOf }: Hook, sessionId: string): ReturnType<Hook["memoryOf"]> =>
  memoryOf(`subagents ${sessionId}`);

/** Notes which subagents are at work. Its value is `foreground` for one that an Esc would end. */
export function followSubagents(hook: Hook, { sessionId, actor }: Reading): void {
  const { event, payload } = hook;
  const [subagents, turn] = [atWork(hook, sessionId), hook.memoryOf(sessionId)];
  const input = fields(payload.tool_input);
  if (actor) {
    if (STOPS_WORK.includes(event)) subagents.delete(actor);
    else if (!subagents.get(actor))
      subagents.set(actor, event === "SubagentStart" && turn.get(LAUNCHING) ? "foreground" : "background");
  } else if (event === "SessionEnd") {
    subagents.clear();
  } else if (event === "PostToolUse" && payload.tool_name === "TaskStop") {
    subagents.delete(text(input.task_id) ?? "");
  } else if (LAUNCHES.test(text(payload.tool_name) ?? "") && event !== "PermissionRequest") {
    turn.set(LAUNCHING, (event === "PreToolUse" && input.run_in_background !== true) || null);
    // Whoever is still at work when a launch returns has gone into the background.
    if (event !== "PreToolUse") for (const id of subagents.keys()) subagents.set(id, "background");
  }
}

/** The ends of the subagents that the main agent's interruption takes with it. The others' dialogs stay open. */
export function endForeground(hook: Hook, sessionId: string): ObservationDraft[] {
  const subagents = atWork(hook, sessionId);
  const ended = [...subagents.keys()].filter((id) => subagents.get(id) === "foreground");
  for (const id of ended) subagents.delete(id);
  return ended.map((id) => ({ kind: "task_ended", id }));
}

/** What still runs at a Stop, and for the courier the command of each shell. Undefined if this version does not say. */
export function backgroundOf(
  hook: Hook,
  sessionId: string,
): { background?: BackgroundTask[]; commands?: Record<string, string> } {
  if (!Array.isArray(hook.payload.background_tasks)) return {};
  const listed = list(hook.payload.background_tasks).filter(
    ({ id, status }) => text(id) && !OVER.test(text(status) ?? ""),
  );
  const teammates = listed.filter(({ type }) => type === "teammate");
  const commands: Record<string, string> = {};
  const others = listed
    .filter((task) => !teammates.includes(task))
    .map((task): BackgroundTask => {
      const [id = "", command = "", description] = [text(task.id), text(task.command), text(task.description)];
      if (task.type !== "shell" && task.type !== "monitor") return { id, type: "subagent", description };
      const endless = hook.isEndless(command);
      if (command && !endless) commands[id] = command;
      return { id, type: "shell", description, endless };
    });

  const subagents = atWork(hook, sessionId);
  const unlisted = [...subagents.keys()].filter((id) => !others.some((task) => task.id === id));
  // Any more than there are teammates have been killed, which fires no hook.
  for (const id of unlisted.splice(0, unlisted.length - teammates.length)) subagents.delete(id);
  const description = (teammates.length === 1 && text(teammates[0]?.description)) || "a teammate";
  return {
    background: [...others, ...unlisted.map((id): BackgroundTask => ({ id, type: "subagent", description }))],
    commands,
  };
}
