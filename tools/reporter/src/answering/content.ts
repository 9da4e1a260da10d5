// What the person is shown of a dialog. They may say yes only if this is all of it.
import { type AskContent, type AskKind, LIMITS, utf8Bytes, withEscapes } from "@agentbeacon/contract";
import type { Fields } from "../agents/payload.ts";
import { mask } from "../privacy/mask.ts";

export interface QuestionDraft {
  text: string;
  multiple: boolean;
  options: { label: string; description?: string }[];
}

/** An ask as an agent's adapter words it: nothing is masked, cut or escaped yet. */
export interface AskDraft {
  kind: AskKind;
  text: string;
  explanation?: string;
  questions?: QuestionDraft[];
  /** False if the agent cannot take a denial of this dialog alone. */
  deniable?: boolean;
  /** False if the agent does not say all that it would do. */
  complete?: boolean;
}

const EXPLANATION_BYTES = 2000;
const LABEL_BYTES = 1000;

/** Every line begins with `mark`, so that no value can pass for another input's name. */
export const marked = (mark: string, text: string): string => mark + text.replaceAll("\n", `\n${mark}`);

function describeInput([name, value]: [string, unknown]): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const label = /^[\w-]+$/.test(name) ? name : JSON.stringify(name);
  if (!text.includes("\n") && !/^(?:old|new)_?string$/i.test(name)) return `${label}: ${text}`;
  return `${label}:\n${marked(/^old_?string$/i.test(name) ? "- " : /^new_?string$/i.test(name) ? "+ " : "  ", text)}`;
}

/** The tool, the folder and every input. */
export function describeCall(tool: string, folder: string, inputs: Fields): string {
  const heading = `${tool} in ${folder}`.replaceAll("\n", "\\n");
  const given = Object.entries(inputs).filter(([, value]) => value !== undefined);
  return [heading, ...given.map(describeInput)].join("\n");
}

export function describeQuestions(questions: QuestionDraft[]): string {
  const option = ({ label, description }: QuestionDraft["options"][number]): string =>
    `- ${label}${description ? `: ${description}` : ""}`;
  return questions.map(({ text, options }) => [text, ...options.map(option)].join("\n")).join("\n\n");
}

function cutToBytes(text: string, limit: number): string {
  if (utf8Bytes(text) <= limit) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(limit - utf8Bytes("…")));
  return `${text.slice(0, read)}…`;
}

/** The draft as it may leave the machine. */
export function contentOf(id: string, draft: AskDraft, sendText: boolean): AskContent {
  const { kind, explanation, questions = [], deniable = true } = draft;
  if (!sendText) return { id, kind, text: "", whole: false, questions: [], deniable };
  const fits = ({ options }: QuestionDraft): boolean =>
    options.length > 0 &&
    options.length <= LIMITS.askOptions &&
    new Set(options.map(({ label }) => label)).size === options.length;
  let whole = draft.complete !== false && questions.length <= LIMITS.askQuestions && questions.every(fits);
  if (kind === "question" && questions.length === 0) whole = false;

  // More is masked than is kept, so that a secret which the cut would split is still known for one.
  const outgoing = (text: string, limit: number): string =>
    cutToBytes(withEscapes(mask(text.slice(0, 2 * limit))), limit);
  const show = (text: string, limit: number): string => {
    const shown = outgoing(text, limit);
    whole &&= text.length <= limit && shown === withEscapes(text);
    return shown;
  };
  const text = show(draft.text, LIMITS.askBytes);
  const choices = (whole ? questions : []).map((question) => ({
    text: show(question.text, LIMITS.askBytes),
    multiple: question.multiple,
    options: question.options.map(({ label }) => show(label, LABEL_BYTES)),
  }));
  const says = explanation ? outgoing(explanation, EXPLANATION_BYTES) : undefined;
  return { id, kind, text, whole, explanation: says, questions: whole ? choices : [], deniable };
}
