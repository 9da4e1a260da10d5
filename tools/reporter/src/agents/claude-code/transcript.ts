import type { TranscriptEvent } from "../adapter.ts";
import { type Fields, fields, list, text } from "../payload.ts";

/** Another hook has ended the turn, and no Stop will come. */
function halted(reason: unknown): TranscriptEvent {
  return { kind: "turn_ended", closing: "blocked", message: `A hook has stopped the turn. ${text(reason) ?? ""}` };
}

function readNote(line: Fields): TranscriptEvent | undefined {
  const { type, hookEvent, message } = fields(line.attachment);
  if (type === "hook_blocking_error" && hookEvent === "Stop") return { kind: "stop_refused" };
  if (type === "hook_stopped_continuation" && hookEvent !== "Stop") return halted(message);
  if (line.subtype === "stop_hook_summary") return { kind: "stop_hooks_done" };
  const { kind, reason } = fields(fields(line.promptSubmitEnding).ending);
  return line.preventContinuation === true && kind === "blocked_by_hook" ? halted(reason) : undefined;
}

/** Versions without the Interrupt and StopFailure hooks still write both to the transcript. */
export function readTranscriptLine(line: Fields): TranscriptEvent | undefined {
  if (line.isSidechain) return undefined;
  if (line.type !== "user" && line.type !== "assistant") return readNote(line);
  const { content } = fields(line.message);
  const words = text(content, ...list(content).map((block) => block.text));
  if (line.isApiErrorMessage) {
    const resetsAt = Number(fields(line.quotaLimits).resetsAt) * 1000;
    return { kind: "turn_failed", message: words, limit: resetsAt ? { resetsAt } : undefined };
  }
  if (line.type === "assistant") return { kind: "goes_on" };
  if (line.isMeta && words?.startsWith("Stop hook feedback")) return { kind: "stop_refused" };
  return { kind: words?.startsWith("[Request interrupted by user") ? "interrupted" : "goes_on" };
}
