import type { HookMemory } from "../../hook/memory.ts";
import { shortenMessage } from "../../privacy/outgoing.ts";
import type { Adapter, Hook, ObservationDraft } from "../adapter.ts";
import { sessionIdOf, text } from "../payload.ts";
import { isStatusTool, promptDraft, toolOf } from "../tools.ts";

const LAST_MESSAGE = "last message";

/** Cursor also runs Claude Code's hooks, so both names of an event are read. */
function draftsOf({ event, payload }: Hook, memory: HookMemory): ObservationDraft[] {
  switch (event) {
    case "BeforeSubmitPrompt":
    case "UserPromptSubmit":
      memory.clear();
      return [promptDraft(text(payload.prompt))];
    case "AfterShellExecution":
    case "AfterMCPExecution":
    case "AfterFileEdit":
    case "PostToolUse":
    case "PostToolUseFailure":
      return isStatusTool(toolOf(payload.tool_name, {})) ? [] : [{ kind: "activity", finished: true }];
    case "AfterAgentResponse":
      memory.set(LAST_MESSAGE, shortenMessage(text(payload.text) ?? "") || null);
      return [];
    case "Stop":
      if (payload.status === "aborted") return [{ kind: "interrupted" }];
      if (payload.status === "error")
        return [{ kind: "turn_failed", message: "Cursor's agent stopped with an error." }];
      return [{ kind: "turn_ended", message: text(memory.get(LAST_MESSAGE)) }];
    case "SessionEnd":
      if (payload.reason !== "error") return [{ kind: "ended" }];
      return [{ kind: "turn_failed", message: text(payload.error_message) }, { kind: "ended" }];
    default:
      return [];
  }
}

/** Built from Cursor's documentation. Only its command line is watched: the editor's helper processes come and go. */
export const cursor: Adapter = {
  program: /cursor-agent/,
  headless: /^(?:-p|--print)$/,
  cannotNameSession: true,
  callsClaudeHook: (payload) => Boolean(payload.cursor_version),
  attendedBy: () => true,
  read(hook) {
    const { payload } = hook;
    // A subagent's tools come under a conversation of their own, which has no prompt and no end.
    if (payload.parent_tool_call_id) return [];
    const sessionId = sessionIdOf(payload.conversation_id, payload.session_id);
    const roots = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    return [
      {
        sessionId,
        cwd: text(roots[0], payload.cwd),
        attended: payload.is_background_agent === true ? false : undefined,
        drafts: draftsOf(hook, hook.memoryOf(sessionId)),
      },
    ];
  },
};
