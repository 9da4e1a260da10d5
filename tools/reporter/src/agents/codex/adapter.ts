import { parseWhole } from "#files";
import type { Adapter, Hook, ObservationDraft, Reading, TranscriptEvent } from "../adapter.ts";
import { readClaudeDialect } from "../claude-dialect.ts";
import { type Fields, fields, text } from "../payload.ts";
import { callOf, dialogFor, isQuestion, toolOf } from "../tools.ts";
import { transcriptHead, transcriptLines } from "../transcript.ts";

const TOOL_ID = "id of";
const BEGUN_BY_A_PERSON = /"originator":"codex[-_ ](?:tui|cli|vscode|desktop)/i;

function readTranscriptLine(line: Fields): TranscriptEvent | undefined {
  const { type, error, reason, call_id } = fields(line.payload);
  switch (type) {
    case "task_started":
      return { kind: "goes_on" };
    case "task_complete": {
      if (!error) return { kind: "goes_on" };
      // The message is often the API's own JSON.
      const message = text(fields(error).message);
      const body = fields(parseWhole(message ?? ""));
      return { kind: "turn_failed", message: text(fields(body.error).message, body.message, message) };
    }
    case "turn_aborted":
      return reason === "interrupted" ? { kind: "interrupted" } : undefined;
    // A call that fails, or that the reviewer model refuses, has no PostToolUse.
    case "function_call_output":
    case "custom_tool_call_output":
      return typeof call_id === "string" ? { kind: "returned", toolId: call_id } : undefined;
    default:
      return undefined;
  }
}

/**
 * The last turn's failure, from the transcript. `codex exec` exits right after an error, before the courier has read
 * it.
 */
function lastTurnFailure(transcript: string | undefined): ObservationDraft[] {
  const events = transcript ? transcriptLines(transcript).lines.map((line) => readTranscriptLine(fields(line))) : [];
  const last = events.findLast((event) => event && event.kind !== "returned");
  return last?.kind === "turn_failed" ? [last] : [];
}

function draftsOf(
  { event, payload, memoryOf }: Hook,
  { drafts, sessionId, actor, transcript }: Reading,
): ObservationDraft[] {
  const tool = toolOf(payload.tool_name, payload.tool_input);
  const memory = memoryOf(sessionId);
  switch (event) {
    case "PreToolUse":
      if (isQuestion(tool)) return [{ ...dialogFor(tool), toolId: text(payload.tool_use_id) }];
      memory.set(`${TOOL_ID} ${callOf(tool)}`, text(payload.tool_use_id) ?? null);
      return drafts;
    case "PermissionRequest":
      return drafts.map((draft) => ({ ...draft, toolId: text(memory.get(`${TOOL_ID} ${callOf(tool)}`)) }));
    case "SessionEnd":
      return actor ? drafts : [...lastTurnFailure(transcript), ...drafts];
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
  read(hook) {
    const reading = readClaudeDialect(hook);
    return [{ ...reading, drafts: draftsOf(hook, reading) }];
  },
  // Under the shared daemon the process has no terminal, but the transcript says which client began the session.
  attendedBy: (transcript) => (transcript && BEGUN_BY_A_PERSON.test(transcriptHead(transcript))) || undefined,
  readTranscriptLine,
};
