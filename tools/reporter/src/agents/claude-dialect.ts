import type { HookMemory } from "../hook/memory.ts";
import type { Hook, ObservationDraft, Reading } from "./adapter.ts";
import { sessionIdOf, text } from "./payload.ts";
import { callOf, dialogFor, isStatusTool, promptDraft, toolOf } from "./tools.ts";

/**
 * A memory key, set while a permission dialog for the status tool is open. That tool's end is then reported, to close
 * the dialog.
 */
export const STATUS_DIALOG = "status dialog";

const CLOSED_BY_PERSON = ["clear", "resume", "logout", "prompt_input_exit"];

function draftsOf({ event, payload }: Hook, memory: HookMemory, actor: string | undefined): ObservationDraft[] {
  const tool = toolOf(payload.tool_name, payload.tool_input);
  switch (event) {
    case "UserPromptSubmit":
      if (actor)
        return [
          { kind: "task_started", background: { id: actor, type: "subagent", description: text(payload.prompt) } },
        ];
      memory.clear();
      return [promptDraft(text(payload.prompt))];
    case "PreToolUse":
      return isStatusTool(tool) ? [] : [{ kind: "activity", call: callOf(tool) }];
    case "PermissionRequest":
      if (isStatusTool(tool)) memory.set(STATUS_DIALOG, true);
      return [dialogFor(tool)];
    case "PostToolUse":
    case "PostToolUseFailure":
      if (!isStatusTool(tool)) return [{ kind: "activity", call: callOf(tool), finished: true }];
      if (!memory.get(STATUS_DIALOG)) return [];
      memory.delete(STATUS_DIALOG);
      return [{ kind: "unblocked", call: callOf(tool) }];
    case "SubagentStart":
      return actor
        ? [{ kind: "task_started", background: { id: actor, type: "subagent", description: text(payload.agent_type) } }]
        : [];
    case "SubagentStop":
      return actor ? [{ kind: "task_ended", id: actor }] : [];
    case "Interrupt":
      return [actor ? { kind: "unblocked", refused: true } : { kind: "interrupted" }];
    case "Stop":
      return [
        actor
          ? { kind: "task_ended", id: actor }
          : { kind: "turn_ended", message: text(payload.last_assistant_message) },
      ];
    case "SessionEnd":
      return actor ? [] : [{ kind: "ended", byPerson: CLOSED_BY_PERSON.includes(String(payload.reason)) || undefined }];
    default:
      return [];
  }
}

/** The events that Claude Code and Codex have in common, under the same names and with the same fields. */
export function readClaudeDialect(hook: Hook): Reading {
  const { event, payload } = hook;
  const sessionId = sessionIdOf(payload.session_id);
  const actor = text(payload.agent_id);
  const tool = toolOf(payload.tool_name, payload.tool_input);
  return {
    sessionId,
    actor,
    cwd: text(payload.cwd),
    transcript: text(payload.transcript_path),
    drafts: draftsOf(hook, hook.memoryOf(sessionId), actor),
    statusCall: event === "PreToolUse" && isStatusTool(tool) ? tool.input : undefined,
  };
}
