import { digest } from "../digest.ts";
import type { ObservationDraft } from "./adapter.ts";
import { type Fields, fields, list, text } from "./payload.ts";

export interface Tool {
  name: string;
  input: Fields;
}

const ASKS = /^(?:AskUserQuestion|ask_user|request_user_input|question)$/;
const PROPOSES = /^exit_?plan_?mode$/i;
const ASSENT = /^\W*(?:y|n|yes|no|ok|okay|sure|go|go on|go ahead|do it|continue|proceed|\d)\W*$/i;

export function toolOf(name: unknown, input: unknown): Tool {
  return { name: text(name) ?? "a tool", input: fields(input) };
}

/** Each agent joins the server's name to the tool's in its own way, and people name the server as they like. */
export function isStatusTool({ name }: Tool): boolean {
  return /beacon[\w./:-]*set_status$/i.test(name);
}

export function isQuestion({ name }: Tool): boolean {
  return ASKS.test(name);
}

/** Whether the tool is itself a dialog, which is open from the tool's start. */
export function isDialog(tool: Tool): boolean {
  return isQuestion(tool) || PROPOSES.test(tool.name) || tool.name === "request_permissions";
}

export function explanationOf({ input: { description, justification, reason } }: Tool): string | undefined {
  return text(justification, description, reason);
}

export function commandOf({ input: { command } }: Tool): string | undefined {
  return Array.isArray(command) ? command.join(" ") : text(command);
}

/** What the tool acts on. */
export function subjectOf(tool: Tool): string | undefined {
  const { file_path, filePath, notebook_path, path, url, query, pattern } = tool.input;
  return commandOf(tool) ?? text(file_path, filePath, notebook_path, path, url, query, pattern);
}

/**
 * An id for a tool call that is the same at its start, its dialog and its end. It is derived from the name and input,
 * because a dialog carries no id. A question goes by its name alone, because its answer changes the input.
 */
export function callOf(tool: Tool): string {
  if (isQuestion(tool) || PROPOSES.test(tool.name) || isStatusTool(tool)) return digest(tool.name);
  const { description: _, ...input } = tool.input;
  const rest = (): string => JSON.stringify(Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1)));
  return digest(commandOf(tool) ?? tool.name + (text(input.file_path) ?? rest()));
}

export function questionsOf(input: Fields): string | undefined {
  const asked = list(input.questions).flatMap(({ question, title, prompt, options }) => {
    const labels = list(options).flatMap(({ label }) => text(label) ?? []);
    return text(question, prompt, title)?.concat(labels.length > 0 ? ` (${labels.join(" / ")})` : "") ?? [];
  });
  return text(asked.join("\n"), input.question, input.message);
}

/** The dialog that a tool has raised, saying what it asks. */
export function dialogFor(tool: Tool): Extract<ObservationDraft, { kind: "blocked" }> {
  const dialog = { kind: "blocked", call: callOf(tool) } as const;
  if (isQuestion(tool)) return { ...dialog, reason: "question", message: questionsOf(tool.input) };
  if (PROPOSES.test(tool.name)) {
    return {
      ...dialog,
      reason: "question",
      message: `Approve the plan?\n${text(tool.input.plan, tool.input.summary) ?? ""}`,
    };
  }
  const subject = subjectOf(tool);
  if (tool.name === "apply_patch") {
    // Its `command` is the patch, whose contents stay on this machine.
    const files = Array.from(subject?.matchAll(/^\*\*\* \w+ File: (.+)/gm) ?? [], ([, file]) => file);
    return {
      ...dialog,
      reason: "permission",
      message: `Edit: ${files.join(", ") || "files"}`,
      explanation: explanationOf(tool),
    };
  }
  // In another tool's input, a description may be the very content that it writes.
  const explanation = commandOf(tool) || isDialog(tool) ? explanationOf(tool) : undefined;
  const message = subject ? `${tool.name}: ${subject}` : tool.name;
  return { ...dialog, reason: "permission", message, command: commandOf(tool), explanation };
}

/** A bare "yes" says nothing of the work, so it leaves the task as it was. */
export function promptDraft(prompt: string | undefined): ObservationDraft {
  return { kind: "prompt", task: ASSENT.test(prompt?.slice(0, 100) ?? "") ? undefined : prompt };
}
