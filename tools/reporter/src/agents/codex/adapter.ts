import { shortenMessage } from "../../privacy/outgoing.ts";
import type { Adapter, Hook, ObservationDraft, Reading } from "../adapter.ts";
import { readClaudeDialect } from "../claude-dialect.ts";
import { fields, text } from "../payload.ts";
import { callOf, commandOf, dialogFor, isDialog, isQuestion, questionsOf, toolOf } from "../tools.ts";
import { transcriptHead } from "../transcript.ts";
import { askByHook } from "./exec-ask.ts";
import { names, readTerminalTitle } from "./names.ts";
import { notePatchFolder } from "./patch-folders.ts";
import { failureIn, lastTurn, planIn, readTranscriptLine } from "./transcript.ts";

const TOOL_ID = "id of";
/** A patch that a shell command holds has hooks of its own, but the daemon and the transcript give it the command's id. */
const PATCHES = "patches in";
const BEGUN_BY_A_PERSON = /"originator":"codex[-_ ](?:tui|cli|vscode|desktop)/i;

/** Codex merges its memories there, in a hidden thread that has no transcript and never fires a Stop. */
const MEMORY_FOLDER = /\/memories(?:_v\d+)?\/?$/;

/** This tool returns at once, and its answer comes as the next prompt. */
const ASKS_AND_GOES_ON = "request_user_input_async";

/** A memory key for the question that a tool has asked and the person has not answered. */
const UNANSWERED = "unanswered";

/** The dialog that is still on the screen when the turn ends, if any. */
function dialogAtStop({ memoryOf }: Hook, { sessionId, transcript }: Reading): string | undefined {
  const turn = lastTurn(transcript);
  const plan = planIn(turn);
  if (plan !== undefined) return `Approve the plan?\n${plan}`;
  const { message, toolId } = fields(memoryOf(sessionId).get(UNANSWERED));
  // A question that Codex refuses to ask, as outside plan mode, returns with no PostToolUse.
  const returned = turn.map(readTranscriptLine).some((event) => event?.kind === "returned" && event.toolId === toolId);
  return returned ? undefined : text(message);
}

function draftsOf(hook: Hook, reading: Reading): ObservationDraft[] {
  const { event, payload } = hook;
  const { drafts, sessionId, actor, transcript } = reading;
  const tool = toolOf(payload.tool_name, payload.tool_input);
  const toolId = text(payload.tool_use_id);
  const memory = hook.memoryOf(sessionId);
  notePatchFolder(event, payload, memory);
  switch (event) {
    case "PreToolUse":
      if (!actor && (isQuestion(tool) || tool.name === ASKS_AND_GOES_ON)) {
        const message = shortenMessage(questionsOf(tool.input) ?? "It has a question.");
        memory.set(UNANSWERED, { message, toolId: isQuestion(tool) ? toolId : undefined });
      }
      if (isDialog(tool)) return [{ ...dialogFor(tool), toolId }];
      if (tool.name === "Bash" && commandOf(tool)?.includes("apply_patch")) memory.set(`${PATCHES} ${toolId}`, toolId);
      memory.set(
        `${TOOL_ID} ${callOf(tool)}`,
        memory.get(`${PATCHES} ${payload.parent_tool_use_id}`) ?? toolId ?? null,
      );
      return drafts;
    case "PostToolUse":
      if (!actor && isQuestion(tool)) memory.delete(UNANSWERED);
      return drafts;
    case "PermissionRequest":
      return drafts.map((draft) => ({ ...draft, toolId: text(memory.get(`${TOOL_ID} ${callOf(tool)}`)) }));
    case "Stop": {
      const message = actor ? undefined : dialogAtStop(hook, reading);
      return message ? [{ kind: "turn_ended", closing: "dialog", message }] : drafts;
    }
    case "SessionEnd":
      return actor ? drafts : [...failureIn(lastTurn(transcript)), ...drafts];
    default:
      return drafts;
  }
}

/**
 * There is no `rewrite`: Codex accepts one only with a permission decision, and names the session in each MCP call
 * anyway.
 */
export const codex: Adapter = {
  program: /codex/i,
  mcpClient: "codex-mcp-client",
  headless: /^(?:exec|e|review|mcp-server)$/,
  server: / app-server .*--listen[ =](?!stdio)/,
  readTerminalTitle,
  names,
  resume: (id) => ["codex", "resume", id],
  read(hook) {
    const reading = readClaudeDialect(hook);
    const { cwd = "", transcript } = reading;
    const isCodexFolder = cwd.includes("/.codex/") || cwd.startsWith(hook.env.CODEX_HOME ?? "/.codex/");
    const housekeeping = !transcript && isCodexFolder && MEMORY_FOLDER.test(cwd);
    return [{ ...reading, housekeeping, drafts: draftsOf(hook, reading) }];
  },
  // Under the shared daemon the process has no terminal, but the transcript says which client began the session.
  attendedBy: (transcript) => (transcript && BEGUN_BY_A_PERSON.test(transcriptHead(transcript))) || undefined,
  readTranscriptLine,
  askByHook,
  asksByCourier: true,
  logsStopHooks: true,
};
