import type { Agent, ObservationOf } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { type Fields, fields, list, text } from "../agents/payload.ts";
import { dialogFor, toolOf } from "../agents/tools.ts";
import { readDocuments } from "./documents.ts";
import type { Shape } from "./json-picker.ts";
import type { LineReader } from "./lines.ts";

export type PrintedResult = NonNullable<ObservationOf<"run_ended">["result"]>;

const plain = (...members: string[]): Record<string, Shape> => Object.fromEntries(members.map((name) => [name, {}]));

/** All that is read of an event. The rest, such as a tool's output, is not kept. */
const EVENT: Shape = {
  ...plain("type", "subtype", "is_error", "result", "total_cost_usd", "message", "session_id", "thread_id"),
  errors: [{}],
  permission_denials: [{ tool_name: {}, tool_input: "all" }],
  subagent_stats: { killed: plain("system") },
  item: plain("type", "text", "status", "exit_code", "command", "tool"),
  error: plain("message"),
  usage: plain("input_tokens", "output_tokens"),
};

/** Far more than a message can name. */
const MOST_REFUSED = 100;

interface OwnSession {
  agent: Agent;
  id: string | undefined;
}

/** What the events so far have said. */
interface Reading {
  last?: Omit<PrintedResult, "refused">;
  refused: readonly string[];
  /** The agent's own session. */
  own?: OwnSession;
  /** Set once Codex has begun. Until then, an event named `error` is some other program's. */
  codex?: { said?: string };
}

function dollars(amount: unknown): string | undefined {
  if (typeof amount !== "number" || amount <= 0) return undefined;
  return amount < 0.01 ? "under $0.01" : `$${amount.toFixed(2)}`;
}

function tokens({ input_tokens: input, output_tokens: output }: Fields): string | undefined {
  if (typeof input !== "number" || typeof output !== "number") return undefined;
  return `${input.toLocaleString("en")} tokens in, ${output.toLocaleString("en")} out`;
}

/** Codex quotes the API's whole JSON answer as its message. */
function apiMessage(message: unknown): string | undefined {
  return text(fields(fields(parseWhole(text(message) ?? "")).error).message, message);
}

function withRefusal(reading: Reading, what: string): Reading {
  const { refused } = reading;
  return refused.includes(what) || refused.length >= MOST_REFUSED
    ? reading
    : { ...reading, refused: [...refused, what] };
}

function afterClaudeResult(reading: Reading, event: Fields): Reading {
  const denied = list(event.permission_denials).map(
    (denial) => dialogFor(toolOf(denial.tool_name, denial.tool_input)).message ?? "a tool",
  );
  // Some versions end with `error_max_turns` and `is_error: false`.
  const stoppedShort = text(event.subtype)?.startsWith("error") ? `It ended with ${event.subtype}.` : undefined;
  return {
    ...denied.reduce(withRefusal, reading),
    own: { agent: "claude-code", id: text(event.session_id) },
    last: {
      outcome: event.is_error || stoppedShort ? "failed" : "completed",
      message: text(event.result, ...[event.errors].flat(), stoppedShort),
      cost: dollars(event.total_cost_usd),
      abandoned: Number(fields(fields(event.subagent_stats).killed).system) > 0 || undefined,
    },
  };
}

function afterCodexItem(before: Reading, item: Fields): Reading {
  const reading = item.type === "agent_message" ? { ...before, codex: { said: text(item.text) } } : before;
  // A command whose approval `codex exec` rejected has failed without an exit code.
  const neverRan = item.type === "command_execution" && item.status === "failed" && item.exit_code === null;
  const isRefused = neverRan || item.status === "declined";
  return isRefused ? withRefusal(reading, text(item.command, item.tool) ?? "an edit") : reading;
}

function after(reading: Reading, event: Fields): Reading {
  const { type, item, error, message, usage } = event;
  if (type === "result" && typeof event.is_error === "boolean") return afterClaudeResult(reading, event);
  if (type === "item.completed") return afterCodexItem(reading, fields(item));
  if (type === "thread.started" || type === "turn.started") {
    const last = { outcome: "failed", message: "Its turn never ended. Its work may be half done." } as const;
    return { ...reading, codex: {}, last, own: { agent: "codex", id: text(event.thread_id, reading.own?.id) } };
  }
  if (type === "turn.completed") {
    return { ...reading, last: { outcome: "completed", message: reading.codex?.said, cost: tokens(fields(usage)) } };
  }
  if (type === "turn.failed" || (type === "error" && reading.codex && reading.last?.outcome === "failed")) {
    return { ...reading, last: { outcome: "failed", message: apiMessage(fields(error).message ?? message) } };
  }
  return reading;
}

/** Finds the result in what `claude -p` and `codex exec` print as JSON or JSON Lines, among any other lines. */
export function readResult(): LineReader & { result(): PrintedResult | undefined; session(): OwnSession | undefined } {
  let confirmed: Reading = { refused: [] };
  let pending = confirmed;
  const documents = readDocuments(EVENT, {
    begin() {
      pending = confirmed;
    },
    take(event) {
      pending = after(pending, fields(event));
    },
    confirm() {
      confirmed = pending;
    },
  });
  return {
    ...documents,
    session: () => confirmed.own,
    result: () => confirmed.last && { ...confirmed.last, refused: confirmed.refused.join(", ") || undefined },
  };
}
