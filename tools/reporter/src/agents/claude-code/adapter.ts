import { digest } from "../../digest.ts";
import type { Adapter, Hook, ObservationDraft, Reading } from "../adapter.ts";
import { readClaudeDialect, STATUS_DIALOG } from "../claude-dialect.ts";
import { fields, list, text } from "../payload.ts";
import { isStatusTool, toolOf } from "../tools.ts";
import { transcriptLines } from "../transcript.ts";
import { askByHook } from "./answers.ts";
import { backgroundOf, endForeground, followSubagents } from "./background.ts";
import { showsDialog } from "./dialog-state.ts";
import { names } from "./names.ts";
import { readTranscriptLine } from "./transcript.ts";
import { IN_LOOP, isTick, nextWakeUp } from "./wake-ups.ts";

/** A memory key, set once the Elicitation hook has run. A Notification of the same dialog is then only an echo. */
const ELICITED = "elicited";

/** Prompts that Claude Code makes of a task's end, another agent's message, a channel's event or a limit's reset. */
const NOT_TYPED =
  /^\s*(?:Another Claude session[^\n]*\n)?<(?:task-notification|teammate-message|cross-session-message|channel)[ >]|^[^\n]{0,80}usage limit has reset\. Continue/;

function notificationDrafts({ payload, memoryOf }: Hook, sessionId: string): ObservationDraft[] {
  const [type, message] = [text(payload.notification_type), text(payload.message)];
  if (type === "elicitation_dialog" || type === "elicitation_url_dialog") {
    return [
      { kind: "blocked", reason: "question", message, echo: memoryOf(sessionId).get(ELICITED) === true || undefined },
    ];
  }
  // Versions that give no type have only the wording to go by.
  const permission = type === undefined ? /permission|approval/i.test(message ?? "") : type === "permission_prompt";
  return permission ? [{ kind: "blocked", reason: "permission", message, echo: true }] : [];
}

function promptDrafts(hook: Hook, reading: Reading): ObservationDraft[] {
  const { prompt, source = "user" } = hook.payload;
  const words = text(prompt) ?? "";
  if (isTick(hook, reading)) {
    hook.memoryOf(reading.sessionId).set(IN_LOOP, true);
    return [{ kind: "prompt", automatic: true, scheduled: true }];
  }
  if (!NOT_TYPED.test(words) && (source === "user" || source === "sdk")) return reading.drafts;
  const ended = Array.from(
    words.matchAll(/<task-id>([^<]+)</g),
    ([, id = ""]): ObservationDraft => ({ kind: "task_ended", id }),
  );
  return [...ended, { kind: "prompt", automatic: true }];
}

function failureDraft({ payload }: Hook, transcript: string | undefined): ObservationDraft {
  const message = text(payload.last_assistant_message, payload.error_details, payload.error);
  if (payload.error !== "rate_limit") return { kind: "turn_failed", message };
  // Only the transcript has the reset as a number. If that line is not written yet, the message's words are read.
  const lines = transcript ? transcriptLines(transcript).lines : [];
  const last = lines.map((line) => readTranscriptLine(fields(line))).findLast(Boolean);
  return { kind: "turn_failed", message, limit: (last?.kind === "turn_failed" && last.limit) || {} };
}

function draftsOf(hook: Hook, reading: Reading): ObservationDraft[] {
  const { event, payload } = hook;
  const { drafts, sessionId, actor, attended } = reading;
  const server = text(payload.mcp_server_name) ?? "An MCP server";
  // An answer with no id, as a form's, belongs to that server's latest dialog.
  const [id, latest] = [text(payload.elicitation_id), `elicitation ${server}`];
  switch (event) {
    case "UserPromptSubmit":
      return actor ? drafts : promptDrafts(hook, reading);
    case "PostToolBatch": {
      const tools = list(payload.tool_calls).map((call) => toolOf(call.tool_name, call.tool_input));
      const onlyStatus = tools.length > 0 && tools.every(isStatusTool) && !hook.memoryOf(sessionId).get(STATUS_DIALOG);
      return onlyStatus ? [] : [{ kind: "activity", finished: true }];
    }
    case "Notification":
      return notificationDrafts(hook, sessionId);
    case "Elicitation":
      hook.memoryOf(sessionId).set(ELICITED, true);
      hook.memoryOf(sessionId).set(latest, id ?? null);
      return [
        {
          kind: "blocked",
          reason: "question",
          call: digest(server + (id ?? "")),
          message: `${server}: ${text(payload.message) ?? "It needs your input."}`,
        },
      ];
    case "ElicitationResult":
      return [{ kind: "unblocked", call: digest(server + (id ?? text(hook.memoryOf(sessionId).get(latest)) ?? "")) }];
    case "TeammateIdle":
      return actor ? [{ kind: "task_ended", id: actor }] : [];
    case "Interrupt":
      // When a program aborts a headless run, report no interruption: no person knows of it, and the run must fail as
      // unfinished.
      if (attended === false && payload.source !== "user") return [];
      if (actor) return drafts;
      if (payload.source !== "system") return [...endForeground(hook, sessionId), ...drafts];
      return [
        { kind: "turn_ended", closing: "blocked", message: "Claude Code has stopped the turn, and waits for you." },
      ];
    case "Stop": {
      if (actor) return drafts;
      const { background, commands } = backgroundOf(hook, sessionId);
      const wakeUp = nextWakeUp(hook, sessionId);
      const all = wakeUp.length > 0 ? [...(background ?? []), ...wakeUp] : background;
      return [{ kind: "turn_ended", message: text(payload.last_assistant_message), background: all, commands }];
    }
    case "SessionEnd":
      // Claude Code has a reason of its own for each way in which a person quits.
      return drafts.map((draft) => (draft.kind === "ended" ? { ...draft, byPerson: draft.byPerson ?? false } : draft));
    case "StopFailure":
      return [actor ? { kind: "task_ended", id: actor } : failureDraft(hook, reading.transcript)];
    default:
      return drafts;
  }
}

function attendedOf({ env }: Hook): boolean | undefined {
  if (env.CLAUDE_CODE_SESSION_ATTENDED) return env.CLAUDE_CODE_SESSION_ATTENDED === "1";
  if (env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk")) return false;
  return /vscode|desktop/.test(env.CLAUDE_CODE_ENTRYPOINT ?? "") || undefined;
}

export const claudeCode: Adapter = {
  program: /claude/i,
  mcpClient: "claude-code",
  headless: /^(?:-p|--print)$/,
  pidVariable: "CLAUDE_PID",
  names,
  resume: (id) => ["claude", "--resume", id],
  read(hook) {
    const reading = { ...readClaudeDialect(hook), attended: attendedOf(hook), root: hook.env.CLAUDE_PROJECT_DIR };
    followSubagents(hook, reading);
    const givenTitle = text(hook.payload.session_title);
    return [{ ...reading, drafts: draftsOf(hook, reading).map((draft) => ({ ...draft, givenTitle })) }];
  },
  rewrite: (updatedInput) => ({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }),
  readTranscriptLine,
  askByHook,
  showsDialog,
  logsStopHooks: true,
};
