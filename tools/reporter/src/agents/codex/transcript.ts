import { parseWhole } from "#files";
import type { ObservationDraft, TranscriptEvent } from "../adapter.ts";
import { type Fields, fields, text } from "../payload.ts";
import { transcriptLines } from "../transcript.ts";

function failureOf(error: Fields): TranscriptEvent {
  // The message is often the API's own JSON.
  const message = text(error.message);
  const body = fields(parseWhole(message ?? ""));
  const limit = /usage_limit|rate_limit|spend_limit/.test(text(error.codex_error_info) ?? "") ? {} : undefined;
  return { kind: "turn_failed", message: text(fields(body.error).message, body.message, message), limit };
}

/** A limit's error does not say when it resets. The count of tokens before it does, for each window that is used up. */
function usedUp(limits: Fields): TranscriptEvent | undefined {
  const windows = [limits.primary, limits.secondary]
    .map(fields)
    .filter(({ used_percent }) => Number(used_percent) >= 100);
  const resetsAt = Math.max(0, ...windows.map(({ resets_at }) => Number(resets_at) * 1000));
  return resetsAt > 0 ? { kind: "limit_used_up", resetsAt } : undefined;
}

export function readTranscriptLine(line: Fields): TranscriptEvent | undefined {
  const { type, error, reason, call_id, item, last_agent_message, rate_limits } = fields(line.payload);
  switch (type) {
    case "task_started":
      return { kind: "turn_began" };
    // Some turns, such as that of `/review`, end with this line and no Stop.
    case "task_complete":
      return error ? failureOf(fields(error)) : { kind: "turn_ended", message: text(last_agent_message) };
    case "item_completed":
      // A call that the model makes from a script has no output line of its own.
      if (fields(item).status === "declined") return { kind: "returned", toolId: String(fields(item).id) };
      return fields(item).type === "HookPrompt" ? { kind: "stop_refused" } : undefined;
    case "token_count":
      return usedUp(fields(rate_limits));
    case "turn_aborted":
      return reason === "interrupted" ? { kind: "interrupted" } : undefined;
    // A call that fails, or that the reviewer model refuses, has no PostToolUse.
    case "function_call_output":
    case "custom_tool_call_output":
      return typeof call_id === "string" ? { kind: "returned", toolId: call_id } : undefined;
    default:
      return undefined;
  }
}

/** The lines since the last turn began. */
export function lastTurn(transcript: string | undefined): Fields[] {
  const lines = transcript ? transcriptLines(transcript).lines.map(fields) : [];
  return lines.slice(lines.findLastIndex(({ payload }) => fields(payload).type === "task_started") + 1);
}

/** A turn's failure. `codex exec` exits right after an error, before the courier has read it. */
export function failureIn(turn: readonly Fields[]): ObservationDraft[] {
  const events = turn.flatMap((line) => readTranscriptLine(line) ?? []);
  const last = events.findLast(({ kind }) => kind !== "returned" && kind !== "limit_used_up");
  if (last?.kind !== "turn_failed") return [];
  const resetsAt = events.findLast((event) => event.kind === "limit_used_up")?.resetsAt;
  return [{ ...last, limit: last.limit && { resetsAt } }];
}

/** The plan that a turn has proposed. Codex then asks whether to carry it out, and no hook tells of that dialog. */
export function planIn(turn: readonly Fields[]): string | undefined {
  const items = turn.map(({ payload }) => fields(payload)).filter(({ type }) => type === "item_completed");
  const plan = items.map(({ item }) => fields(item)).findLast(({ type }) => type === "Plan");
  return plan && (text(plan.text) ?? "");
}
