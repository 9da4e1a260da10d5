import type { BackgroundTask } from "@agentbeacon/contract";
import type { Adapter, Hook, ObservationDraft, Reading, TranscriptEvent } from "../adapter.ts";
import { readClaudeDialect, STATUS_DIALOG } from "../claude-dialect.ts";
import { type Fields, fields, list, text } from "../payload.ts";
import { isStatusTool, toolOf } from "../tools.ts";

const OVER = /^(?:completed|failed|killed|stopped|cancell?ed)$/;

function backgroundOf({ payload, isEndless }: Hook): BackgroundTask[] | undefined {
  if (!Array.isArray(payload.background_tasks)) return undefined;
  return list(payload.background_tasks).flatMap((task): BackgroundTask[] => {
    const [id, command, description] = [text(task.id), text(task.command), text(task.description)];
    if (!id || OVER.test(text(task.status) ?? "")) return [];
    if (task.type !== "shell" && task.type !== "monitor") return [{ id, type: "subagent", description }];
    return [{ id, type: "shell", description, endless: isEndless(command ?? "") }];
  });
}

function notificationDrafts({ notification_type: type, message }: Fields): ObservationDraft[] {
  if (type === "elicitation_dialog") return [{ kind: "blocked", reason: "question", message: text(message) }];
  // Versions that give no type have only the wording to go by.
  const permission =
    type === undefined ? /permission|approval/i.test(text(message) ?? "") : type === "permission_prompt";
  return permission ? [{ kind: "blocked", reason: "permission", message: text(message), echo: true }] : [];
}

function draftsOf(hook: Hook, { drafts, sessionId, actor, attended }: Reading): ObservationDraft[] {
  const { event, payload } = hook;
  switch (event) {
    case "UserPromptSubmit": {
      const prompt = text(payload.prompt) ?? "";
      if (actor || !/^\s*<task-notification>/.test(prompt)) return drafts;
      const ended = Array.from(
        prompt.matchAll(/<task-id>([^<]+)</g),
        ([, id = ""]): ObservationDraft => ({ kind: "task_ended", id }),
      );
      return [...ended, { kind: "prompt", automatic: true }];
    }
    case "PostToolBatch": {
      const tools = list(payload.tool_calls).map((call) => toolOf(call.tool_name, call.tool_input));
      const onlyStatus = tools.length > 0 && tools.every(isStatusTool) && !hook.memoryOf(sessionId).get(STATUS_DIALOG);
      return onlyStatus ? [] : [{ kind: "activity", finished: true }];
    }
    case "Notification":
      return notificationDrafts(payload);
    case "Interrupt":
      // When a program aborts a headless run, report no interruption: no person knows of it, and the run must fail as
      // unfinished.
      return attended === false && payload.source !== "user" ? [] : drafts;
    case "Stop":
      return drafts.map((draft) =>
        draft.kind === "turn_ended" ? { ...draft, background: backgroundOf(hook) } : draft,
      );
    case "StopFailure":
      if (actor) return [{ kind: "task_ended", id: actor }];
      return [
        { kind: "turn_failed", message: text(payload.last_assistant_message, payload.error_details, payload.error) },
      ];
    default:
      return drafts;
  }
}

function attendedOf({ env }: Hook): boolean | undefined {
  if (env.CLAUDE_CODE_SESSION_ATTENDED) return env.CLAUDE_CODE_SESSION_ATTENDED === "1";
  if (env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk")) return false;
  return /vscode|desktop/.test(env.CLAUDE_CODE_ENTRYPOINT ?? "") || undefined;
}

/** Versions without the Interrupt and StopFailure hooks still write both to the transcript. */
function readTranscriptLine(line: Fields): TranscriptEvent | undefined {
  if (line.isSidechain || (line.type !== "user" && line.type !== "assistant")) return undefined;
  const { content } = fields(line.message);
  const words = text(content, ...list(content).map((block) => block.text));
  if (line.isApiErrorMessage) return { kind: "turn_failed", message: words };
  return {
    kind: line.type === "user" && words?.startsWith("[Request interrupted by user") ? "interrupted" : "goes_on",
  };
}

export const claudeCode: Adapter = {
  program: /claude/i,
  mcpClient: "claude-code",
  headless: /^(?:-p|--print)$/,
  pidVariable: "CLAUDE_PID",
  read(hook) {
    const reading = { ...readClaudeDialect(hook), attended: attendedOf(hook), root: hook.env.CLAUDE_PROJECT_DIR };
    return [{ ...reading, drafts: draftsOf(hook, reading) }];
  },
  rewrite: (updatedInput) => ({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }),
  readTranscriptLine,
};
