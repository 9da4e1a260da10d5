import type { HookMemory } from "../../hook/memory.ts";
import { shortenMessage } from "../../privacy/outgoing.ts";
import type { Adapter, Hook, ObservationDraft } from "../adapter.ts";
import { sessionIdOf, text } from "../payload.ts";
import { isStatusTool, promptDraft, toolOf } from "../tools.ts";

const LAST_MESSAGE = "last message";

/** A memory key: `prompted` once a prompt's hook has run, or `unprompted` after work without one, as under `-p`. */
const BEGAN = "began";

/** Under `-p` Cursor fires neither the prompt's hook nor `stop`, and only the session's end says how it went. */
function endingDrafts({ payload }: Hook, memory: HookMemory): ObservationDraft[] {
  const { reason } = payload;
  if (reason === "error") return [{ kind: "turn_failed", message: text(payload.error_message) }, { kind: "ended" }];
  if (reason === "completed" && memory.get(BEGAN) === "unprompted") {
    return [{ kind: "turn_ended", message: text(memory.get(LAST_MESSAGE)) }, { kind: "ended" }];
  }
  return [{ kind: "ended", byPerson: reason === "user_close" || reason === "window_close" || undefined }];
}

/** Cursor also runs Claude Code's hooks, so both names of an event are read. */
function draftsOf(hook: Hook, memory: HookMemory): ObservationDraft[] {
  const { event, payload } = hook;
  if (/^(?:After|PostToolUse)/.test(event) && !memory.get(BEGAN)) memory.set(BEGAN, "unprompted");
  switch (event) {
    case "BeforeSubmitPrompt":
    case "UserPromptSubmit":
      memory.clear();
      memory.set(BEGAN, "prompted");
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
      return endingDrafts(hook, memory);
    default:
      return [];
  }
}

/** Built from Cursor's documentation. Only its command line is watched: the editor's helper processes come and go. */
export const cursor: Adapter = {
  program: /cursor-agent|(?:^|\/)agent$/,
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
    const endsUnprompted = hook.event === "SessionEnd" && hook.memoryOf(sessionId).get(BEGAN) === "unprompted";
    return [
      {
        sessionId,
        cwd: text(roots[0], payload.cwd),
        attended: payload.is_background_agent === true || endsUnprompted ? false : undefined,
        drafts: draftsOf(hook, hook.memoryOf(sessionId)),
      },
    ];
  },
};
