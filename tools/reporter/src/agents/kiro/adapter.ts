import { digest } from "../../digest.ts";
import type { Adapter, Hook, ObservationDraft } from "../adapter.ts";
import { text } from "../payload.ts";
import { callOf, isStatusTool, promptDraft, toolOf } from "../tools.ts";

function draftsOf({ event, payload, env }: Hook): ObservationDraft[] {
  const tool = toolOf(payload.tool_name, payload.tool_input);
  switch (event) {
    case "UserPromptSubmit":
      return [promptDraft(text(payload.prompt, env.USER_PROMPT))];
    case "PreToolUse":
    case "PostToolUse":
      return isStatusTool(tool) ? [] : [{ kind: "activity", call: callOf(tool), finished: event === "PostToolUse" }];
    case "Stop":
      return [{ kind: "turn_ended", message: text(payload.assistant_response) }];
    default:
      return [];
  }
}

/** Built from Kiro's documentation. It has no event for a dialog or for the session's end. */
export const kiro: Adapter = {
  program: /kiro-cli/,
  headless: /^--no-interactive$/,
  cannotNameSession: true,
  leavesSilently: true,
  read(hook) {
    const cwd = text(hook.payload.cwd);
    // Headless runs and early versions give no id, which leaves one session for each folder.
    const sessionId = text(hook.payload.session_id, hook.env.KIRO_SESSION_ID) ?? `in-${digest(cwd ?? "")}`;
    return [{ sessionId, cwd, drafts: draftsOf(hook) }];
  },
};
