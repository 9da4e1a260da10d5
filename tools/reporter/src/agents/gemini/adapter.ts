import type { HookMemory } from "../../hook/memory.ts";
import type { Adapter, Hook, ObservationDraft, TranscriptEvent } from "../adapter.ts";
import { permissionShown, toolEnded, toolStarted } from "../open-calls.ts";
import { type Fields, fields, sessionIdOf, text } from "../payload.ts";
import { callOf, isStatusTool, promptDraft, type Tool, toolOf } from "../tools.ts";

/** The response that Gemini's hooks give when an API error ended the turn. They give no other sign of it. */
const NO_RESPONSE = "[no response text]";

function notificationDrafts({ notification_type, details, message }: Fields, memory: HookMemory): ObservationDraft[] {
  if (notification_type !== "ToolPermission") return [];
  const { type, title, command, filePath, toolName, prompt } = fields(details);
  if (type === "ask_user" || type === "exit_plan_mode") {
    const asked = type === "ask_user" ? "Gemini has a question." : "Approve the plan?";
    return [
      {
        kind: "blocked",
        reason: "question",
        message: asked,
        call: callOf(toolOf(type, {})),
        echo: type === "ask_user",
      },
    ];
  }
  const subject = text(command, filePath, toolName, prompt);
  const label = type === "exec" ? "Shell" : type === "edit" ? "Edit" : text(title, message, "Permission");
  return [permissionShown(memory, subject ? `${label}: ${subject}` : `${label}`)];
}

function draftsOf({ event, payload }: Hook, memory: HookMemory, tool: Tool): ObservationDraft[] {
  switch (event) {
    case "BeforeAgent":
      memory.clear();
      return [promptDraft(text(payload.prompt))];
    case "BeforeTool":
      return toolStarted(memory, tool);
    case "Notification":
      return notificationDrafts(payload, memory);
    case "AfterTool":
      return toolEnded(memory, tool);
    case "AfterAgent":
      if (payload.prompt_response !== NO_RESPONSE)
        return [{ kind: "turn_ended", message: text(payload.prompt_response) }];
      return [{ kind: "turn_failed", message: "The model gave no answer: most likely an API error or a usage limit." }];
    case "SessionEnd":
      return [{ kind: "ended" }];
    default:
      return [];
  }
}

function readTranscriptLine({ type, content }: Fields): TranscriptEvent | undefined {
  if (type === "info" && content === "Request cancelled.") return { kind: "interrupted" };
  return type === "user" || type === "gemini" ? { kind: "goes_on" } : undefined;
}

export const gemini: Adapter = {
  program: /gemini/i,
  mcpClient: "gemini-cli-mcp-client",
  headless: /^(?:-p$|--prompt(?:=|$))/,
  resume: (id) => ["gemini", "--resume", id],
  read(hook) {
    const { event, payload } = hook;
    const sessionId = sessionIdOf(payload.session_id, hook.env.GEMINI_SESSION_ID);
    const tool = toolOf(payload.tool_name, payload.tool_input);
    return [
      {
        sessionId,
        cwd: text(payload.cwd),
        transcript: text(payload.transcript_path),
        drafts: draftsOf(hook, hook.memoryOf(sessionId), tool),
        statusCall: event === "BeforeTool" && isStatusTool(tool) ? tool.input : undefined,
      },
    ];
  },
  rewrite: (input) => ({ hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: input } }),
  readTranscriptLine,
};
