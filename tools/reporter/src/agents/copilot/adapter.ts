import { homedir } from "node:os";
import { join } from "node:path";
import { parseWhole } from "#files";
import type { HookMemory } from "../../hook/memory.ts";
import { shortenMessage } from "../../privacy/outgoing.ts";
import type { Adapter, Hook, ObservationDraft, TranscriptEvent } from "../adapter.ts";
import { permissionShown, toolEnded, toolStarted } from "../open-calls.ts";
import { type Fields, fields, sessionIdOf, text } from "../payload.ts";
import { isStatusTool, promptDraft, type Tool, toolOf } from "../tools.ts";
import { transcriptLines } from "../transcript.ts";
import { names } from "./names.ts";

const LAST_ERROR = "last error";
const SUMMARY = "summary";
const PARENT = "parent";
const AUTOPILOT_GOES_ON = "You have not yet marked the task as complete";
const TRANSCRIPT_PATIENCE_MS = 2000;

/** The message is often the API's own JSON. */
function errorText(message: unknown): string | undefined {
  return text(fields(parseWhole(text(message) ?? "")).message, message);
}

/** Milliseconds in Copilot's own payloads; ISO text in its transcript and in Claude Code's dialect. */
function timeOf({ timestamp }: Fields): number {
  return new Date(timestamp as number | string).getTime();
}

/**
 * The transcript's lines, once they are up to date. Copilot writes it about 100 ms late, so the file can be missing or
 * end with the previous turn. It is up to date once it records the start of this hook, or of a later one.
 */
function caughtUp(transcript: string, payload: Fields): Fields[] {
  const hookAt = timeOf(payload);
  for (const end = performance.now() + TRANSCRIPT_PATIENCE_MS; ; ) {
    const lines = transcriptLines(transcript).lines.map(fields);
    if (lines.some((line) => line.type === "hook.start" && timeOf(line) >= hookAt) || performance.now() > end)
      return lines;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  }
}

function lastMessage(transcript: string, payload: Fields): string | undefined {
  const last = caughtUp(transcript, payload).findLast(
    ({ type, agentId }) => !agentId && (type === "assistant.message" || type === "user.message"),
  );
  return last?.type === "assistant.message" ? text(fields(last.data).content) : undefined;
}

function notificationDrafts({ notification_type: type, message }: Fields, memory: HookMemory): ObservationDraft[] {
  if (type === "permission_prompt") return [permissionShown(memory, text(message) ?? "Permission needed")];
  return type === "elicitation_dialog"
    ? [{ kind: "blocked", reason: "question", message: text(message), echo: true }]
    : [];
}

/** When another hook refuses a stop, Copilot submits its reason as the next prompt. */
function isRefusal(prompt: string, transcript: string): boolean {
  const ends = transcriptLines(transcript)
    .lines.map(fields)
    .flatMap(({ type, data }) => (type === "hook.end" ? [fields(data)] : []));
  const { decision, reason } = fields(ends.findLast(({ hookType }) => hookType === "agentStop")?.output);
  return decision === "block" && text(reason)?.trim() === prompt.trim();
}

function promptOf(prompt: string | undefined, transcript: string): ObservationDraft {
  if (prompt?.startsWith("<system_notification>")) return { kind: "prompt", automatic: true };
  const goesOn = prompt && (prompt.startsWith(AUTOPILOT_GOES_ON) || isRefusal(prompt, transcript));
  return goesOn ? { kind: "prompt", automatic: true, withdraws: true } : promptDraft(prompt);
}

/** A subagent's hooks come under a session id of its own, and name its parent. */
function rootOf({ payload, memoryOf }: Hook, own: string): string {
  const parent = text(payload.parentAgentId);
  if (!parent || parent === own) return own;
  const root = text(memoryOf(`${PARENT} ${parent}`).get(PARENT)) ?? parent;
  if (memoryOf(`${PARENT} ${own}`).get(PARENT) !== root) memoryOf(`${PARENT} ${own}`).set(PARENT, root);
  return root;
}

function subagentDrafts(hook: Hook, id: string, tool: Tool): ObservationDraft[] {
  const { event, payload } = hook;
  if (event.startsWith("UserPromptSubmit")) {
    return [{ kind: "task_started", background: { id, type: "subagent", description: text(payload.agentType) } }];
  }
  if (["AgentStop", "Stop", "SessionEnd"].includes(event)) return [{ kind: "task_ended", id }];
  return draftsOf(hook, hook.memoryOf(id), tool, "");
}

/** Copilot also runs Claude Code's hooks, and then uses Claude Code's names for events and fields. */
function draftsOf({ event, payload }: Hook, memory: HookMemory, tool: Tool, transcript: string): ObservationDraft[] {
  switch (event) {
    case "UserPromptSubmitted":
    case "UserPromptSubmit":
      memory.clear();
      return [promptOf(text(payload.prompt), transcript)];
    case "PreToolUse":
      return toolStarted(memory, tool);
    case "Notification":
      return notificationDrafts(payload, memory);
    case "PostToolUse":
    case "PostToolUseFailure":
      // In autopilot the result is this tool's summary, and no message follows it.
      if (tool.name === "task_complete") memory.set(SUMMARY, shortenMessage(text(tool.input.summary) ?? "") || null);
      return toolEnded(memory, tool);
    case "ErrorOccurred": {
      // Copilot marks even fatal errors as recoverable. For those, the transcript or the session's end shows that the
      // turn failed.
      const message = errorText(fields(payload.error).message);
      memory.set(LAST_ERROR, message ?? null);
      return payload.recoverable === false && payload.errorContext === "model_call"
        ? [{ kind: "turn_failed", message }]
        : [];
    }
    case "AgentStop":
    case "Stop":
      return [{ kind: "turn_ended", message: lastMessage(transcript, payload) ?? text(memory.get(SUMMARY)) }];
    case "SessionEnd":
      if (payload.reason !== "error") return [{ kind: "ended" }];
      return [{ kind: "turn_failed", message: text(memory.get(LAST_ERROR)) }, { kind: "ended" }];
    default:
      return [];
  }
}

function readTranscriptLine({ type, data, agentId }: Fields): TranscriptEvent | undefined {
  const toolId = text(fields(data).requestId);
  if (type === "permission.requested" && toolId) return { kind: "asked", toolId };
  // A dialog that an abort cancels is left for the abort to clear.
  if (type === "permission.completed" && toolId && fields(fields(data).result).kind !== "cancelled")
    return { kind: "answered", toolId };
  if (agentId) return undefined;
  if (type === "abort") return /user/.test(text(fields(data).reason) ?? "") ? { kind: "interrupted" } : undefined;
  if (type === "session.error") {
    const limit = /^(?:quota|rate_limit)$/.test(text(fields(data).errorType) ?? "") ? {} : undefined;
    return { kind: "turn_failed", message: errorText(fields(data).message), limit };
  }
  return type === "assistant.turn_start" || type === "assistant.message" ? { kind: "goes_on" } : undefined;
}

export const copilot: Adapter = {
  program: /copilot/i,
  mcpClient: "copilot-cli",
  headless: /^(?:-p$|--prompt(?:=|$))/,
  names,
  resume: (id) => ["copilot", `--resume=${id}`],
  callsClaudeHook: (payload, env) =>
    // A Claude Code that was started from Copilot's shell inherits the variable, but never sends a timestamp.
    env.COPILOT_CLI === "1" && !payload.cursor_version && Boolean(payload.timestamp || !env.CLAUDE_CODE_ENTRYPOINT),
  read(hook) {
    const { event, payload, env } = hook;
    const own = sessionIdOf(payload.sessionId, payload.session_id);
    const sessionId = rootOf(hook, own);
    const actor = own === sessionId ? undefined : own;
    const input = payload.toolArgs ?? payload.tool_input;
    const tool = toolOf(payload.toolName ?? payload.tool_name, typeof input === "string" ? parseWhole(input) : input);
    const transcript =
      text(payload.transcriptPath, payload.transcript_path) ??
      join(env.COPILOT_HOME ?? join(homedir(), ".copilot"), "session-state", sessionId, "events.jsonl");
    return [
      {
        sessionId,
        cwd: text(payload.cwd),
        transcript,
        actor,
        drafts: actor ? subagentDrafts(hook, actor, tool) : draftsOf(hook, hook.memoryOf(sessionId), tool, transcript),
        statusCall: event === "PreToolUse" && isStatusTool(tool) ? tool.input : undefined,
      },
    ];
  },
  rewrite: (modifiedArgs) => ({ modifiedArgs }),
  readTranscriptLine,
  interruptsSubagents: true,
};
