import type { BackgroundTask } from "@agentbeacon/contract";
import { digest } from "../../digest.ts";
import type { Hook, Reading } from "../adapter.ts";
import { fields, list, text } from "../payload.ts";
import { transcriptLines } from "../transcript.ts";

// `/loop` and its relatives schedule prompts, which a Stop lists as `session_crons`. A scheduled prompt, a tick,
// arrives like one that the person has typed.

/** A memory key, set in a turn that is a tick or has scheduled one. */
export const IN_LOOP = "in loop";

/** A listed prompt is cut after 1,000 characters. */
const COMPARED_CHARS = 500;

/** Such a prompt stands for a text that Claude Code writes when it fires. */
const PLACEHOLDER = /^<<[\w.-]+>>$/;
const WRITTEN_OUT = /^# (?:Autonomous loop|\/loop)/;

/** For versions that do not say when a prompt is due: a loop that paces itself sleeps an hour at most. */
const LONGEST_SLEEP_MS = 3_600_000;

const markOf = (prompt: string): string =>
  PLACEHOLDER.test(prompt) ? "placeholder" : digest(prompt.trim().slice(0, COMPARED_CHARS));

/** By id, a mark of the prompt of each wake-up that was pending at the last Stop. */
function pending({ memoryOf }: Hook, sessionId: string): Record<string, string> {
  return (memoryOf(`wake-ups ${sessionId}`).get("pending") as Record<string, string> | undefined) ?? {};
}

function hasJustFired(transcript: string | undefined): boolean {
  const lines = transcript ? transcriptLines(transcript).lines.map(fields) : [];
  const last = lines.findLast(
    ({ type, subtype }) => type === "assistant" || type === "user" || subtype === "scheduled_task_fire",
  );
  return last?.subtype === "scheduled_task_fire";
}

export function isTick(hook: Hook, { sessionId, transcript }: Reading): boolean {
  const { source, prompt } = hook.payload;
  if (source) return /wakeup/.test(String(source));
  const marks = Object.values(pending(hook, sessionId));
  if (marks.length === 0) return false;
  const words = text(prompt) ?? "";
  return marks.includes(WRITTEN_OUT.test(words) ? "placeholder" : markOf(words)) || hasJustFired(transcript);
}

/** At a Stop: the next wake-up as work to wait for, if this turn is a tick or has scheduled one. */
export function nextWakeUp(hook: Hook, sessionId: string): BackgroundTask[] {
  const crons = list(hook.payload.session_crons);
  const [known, turn] = [pending(hook, sessionId), hook.memoryOf(sessionId)];
  const memory = hook.memoryOf(`wake-ups ${sessionId}`);
  memory.clear();
  if (crons.length === 0) return [];
  memory.set("pending", Object.fromEntries(crons.map(({ id, prompt }) => [id, markOf(text(prompt) ?? "")])));
  if (crons.some(({ id }) => !(String(id) in known))) turn.set(IN_LOOP, true);
  if (!turn.get(IN_LOOP)) return [];
  const dueAt = Math.min(...crons.map(({ next_fire_at }) => Number(next_fire_at) || hook.at + LONGEST_SLEEP_MS));
  // As a subagent, so that a gateway of the first release waits for it too.
  return [
    {
      id: `wake-up-${dueAt}`,
      type: "subagent",
      description: "the next wake-up",
      wakesInMs: Math.max(0, dueAt - hook.at),
    },
  ];
}
