import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { namesIn } from "#files";
import { digest } from "../../digest.ts";
import type { Adapter, Hook, ObservationDraft } from "../adapter.ts";
import { fields, text } from "../payload.ts";
import { callOf, isStatusTool, promptDraft, toolOf } from "../tools.ts";
import { transcriptLines } from "../transcript.ts";

/** Kiro 3 gives its Stop no text. Its transcript lies in a folder that is named for a hash of the workspace. */
function lastSaid({ env }: Hook, sessionId: string): string | undefined {
  const sessions = join(env.KIRO_HOME ?? join(homedir(), ".kiro"), "sessions");
  const path = namesIn(sessions)
    .map((name) => join(sessions, name, basename(sessionId), "messages.jsonl"))
    .find(existsSync);
  const said = (path ? transcriptLines(path).lines : []).map((line) => fields(fields(line).payload));
  const last = said.findLast(
    ({ type, operationType }) => type === "user" || (type === "assistant" && operationType === "Say"),
  );
  return last?.type === "assistant" ? text(last.content) : undefined;
}

function draftsOf(hook: Hook, sessionId: string): ObservationDraft[] {
  const { event, payload, env } = hook;
  const tool = toolOf(payload.tool_name, payload.tool_input);
  switch (event) {
    case "UserPromptSubmit":
      return [promptDraft(text(payload.prompt, env.USER_PROMPT))];
    case "PreToolUse":
    case "PostToolUse":
      return isStatusTool(tool) ? [] : [{ kind: "activity", call: callOf(tool), finished: event === "PostToolUse" }];
    case "Stop":
      return [{ kind: "turn_ended", message: text(payload.assistant_response) ?? lastSaid(hook, sessionId) }];
    case "SessionEnd":
      return [{ kind: "ended" }];
    default:
      return [];
  }
}

/** Built from Kiro's documentation. It has no event for a dialog and before version 2.25 none for the session's end. */
export const kiro: Adapter = {
  program: /kiro-cli/,
  headless: /^(?:--no-interactive|(?:--output-format=)?stream-json)$/,
  hookHost: /acp-server\.js/,
  cannotNameSession: true,
  leavesSilently: true,
  read(hook) {
    const cwd = text(hook.payload.cwd);
    // Headless runs and early versions give no id, which leaves one session for each folder.
    const sessionId = text(hook.payload.session_id, hook.env.KIRO_SESSION_ID) ?? `in-${digest(cwd ?? "")}`;
    return [{ sessionId, cwd, drafts: draftsOf(hook, sessionId) }];
  },
};
