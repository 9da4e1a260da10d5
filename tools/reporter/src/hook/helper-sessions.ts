import type { ObservationDraft, Reading } from "../agents/adapter.ts";
import type { AgentProcess } from "./agent-process.ts";
import type { HookMemory } from "./memory.ts";

// A helper is an unattended session that lives within a tool call of another, such as a `claude -p` in a shell command.
// Each agent's hooks note its open tool calls under its pid, where the hooks of a session beneath it find them.

export type CallsOf = (pid: number) => HookMemory;

const ENDS_ALL_CALLS = ["prompt", "turn_ended", "turn_failed", "interrupted", "ended"];

/** A process's start time is known to about a second. */
const START_SLACK_MS = 1000;

export function noteToolCalls(calls: HookMemory, { sessionId, actor, drafts }: Reading, at: number): void {
  const keyOf = (whose: string | undefined, call = ""): string => `${sessionId} ${whose ?? ""} ${call}`;
  function closeAll(prefix: string): void {
    const open = [...calls.keys()];
    if (open.every((key) => key.startsWith(prefix))) calls.clear();
    else for (const key of open) if (key.startsWith(prefix)) calls.delete(key);
  }
  for (const draft of drafts) {
    if (draft.kind === "activity" && draft.call) calls.set(keyOf(actor, draft.call), draft.finished ? null : at);
    else if (draft.kind === "task_ended") closeAll(keyOf(draft.id));
    else if (draft.kind === "activity" || ENDS_ALL_CALLS.includes(draft.kind)) closeAll(keyOf(actor));
  }
}

/**
 * Whether the session is a helper now, or undefined if this hook cannot tell. A headless agent does not wait for its
 * last hooks, so those may come after the call that it lived in.
 */
export function isHelper(
  { ancestors, startedAt = 0 }: AgentProcess,
  drafts: readonly ObservationDraft[],
  callsOf: CallsOf,
): boolean | undefined {
  const wasOpenAtStart = (calls: HookMemory): boolean =>
    [...calls.keys()].some((key) => Number(calls.get(key)) <= startedAt + START_SLACK_MS);
  if (ancestors?.map(callsOf).some(wasOpenAtStart)) return true;
  return !ancestors || drafts.some(({ kind }) => kind === "ended") ? undefined : false;
}
