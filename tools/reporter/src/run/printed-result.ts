import type { ObservationOf } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { type Fields, fields, list, text } from "../agents/payload.ts";
import { dialogFor, toolOf } from "../agents/tools.ts";
import { LONGEST_LINE } from "./lines.ts";

export type PrintedResult = NonNullable<ObservationOf<"run_ended">["result"]>;

/** Spares parsing the many lines that cannot matter. */
const MAY_MATTER = /"type":\s*"(?:result|thread\.started|turn\.\w+|item\.completed|error)"/;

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

/** Finds the result in what `claude -p` and `codex exec` print as JSON or JSON Lines, among any other lines. */
export class ResultReader {
  #last?: Omit<PrintedResult, "refused">;
  readonly #refused = new Set<string>();
  /** Set once Codex has begun. Until then, an event named `error` is some other program's. */
  #codex?: { said?: string };
  /** An indented document that is not complete yet, as `jq .` prints one. */
  #document?: string;

  get result(): PrintedResult | undefined {
    return this.#last && { ...this.#last, refused: [...this.#refused].join(", ") || undefined };
  }

  take(line: string): void {
    const first = line.charAt(0);
    if (first === "{" || first === "[") {
      this.#document = line.trimEnd().length === 1 ? line : undefined;
      this.#parse(line);
    } else if (this.#document !== undefined) {
      this.#document += line;
      if (first === "}" || first === "]") this.#parse(this.#document);
      if (first === "}" || first === "]" || this.#document.length > LONGEST_LINE) this.#document = undefined;
    }
  }

  #parse(json: string): void {
    if (!MAY_MATTER.test(json)) return;
    for (const event of list([parseWhole(json)].flat())) {
      if (event.type === "result" && typeof event.is_error === "boolean") this.#takeClaudeResult(event);
      else this.#takeCodexEvent(event);
    }
  }

  #takeClaudeResult(event: Fields): void {
    for (const denial of list(event.permission_denials)) {
      this.#refused.add(dialogFor(toolOf(denial.tool_name, denial.tool_input)).message ?? "a tool");
    }
    // Some versions end with `error_max_turns` and `is_error: false`.
    const stoppedShort = text(event.subtype)?.startsWith("error") ? `It ended with ${event.subtype}.` : undefined;
    this.#last = {
      outcome: event.is_error || stoppedShort ? "failed" : "completed",
      message: text(event.result, ...[event.errors].flat(), stoppedShort),
      cost: dollars(event.total_cost_usd),
      abandoned: Number(fields(fields(event.subagent_stats).killed).system) > 0 || undefined,
    };
  }

  #takeCodexEvent({ type, item, error, message, usage }: Fields): void {
    if (type === "thread.started" || type === "turn.started") {
      this.#codex = {};
      this.#last = { outcome: "failed", message: "Its turn never ended. Its work may be half done." };
    } else if (type === "item.completed") {
      this.#takeCodexItem(fields(item));
    } else if (type === "turn.completed") {
      this.#last = { outcome: "completed", message: this.#codex?.said, cost: tokens(fields(usage)) };
    } else if (type === "turn.failed" || (type === "error" && this.#codex && this.#last?.outcome === "failed")) {
      this.#last = { outcome: "failed", message: apiMessage(fields(error).message ?? message) };
    }
  }

  #takeCodexItem(item: Fields): void {
    if (item.type === "agent_message") this.#codex = { said: text(item.text) };
    // A command whose approval `codex exec` rejected has failed without an exit code.
    const neverRan = item.type === "command_execution" && item.status === "failed" && item.exit_code === null;
    if (neverRan || item.status === "declined") this.#refused.add(text(item.command, item.tool) ?? "an edit");
  }
}
