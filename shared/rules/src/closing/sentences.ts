import { fold } from "./language.ts";

export interface Sentence {
  /** Folded, without Markdown, code, links' addresses or quotations. */
  text: string;
  /** Where it stands in the text that was split. */
  start: number;
  end: number;
  question: boolean;
  /** It ends in a colon, so what follows belongs to it. */
  leadsOn: boolean;
  place: "prose" | "heading" | "item";
}

const blank = (text: string): string => " ".repeat(text.length);

/** Blanks what the agent shows rather than says. The length stays, so positions still hold in the original. */
function hideShown(line: string): string {
  const shown = /``.{1,300}?``|`[^`]{1,300}`|"[^"]{1,300}"|“[^”]{1,300}”|«[^»]{1,300}»|「[^」]{1,300}」|„[^“]{1,300}“/g;
  // A placeholder at both ends keeps a quotation within the sentence that it opens or closes.
  const placeholder = (text: string): string => `□${blank(text.slice(2))}□`;
  return line
    .replace(shown, placeholder)
    .replace(/(?<=^|[\s(])'[^']{1,200}\?'/g, placeholder)
    .replace(/\*\*\?\*\*|\(\?\)|\[\?\]/g, placeholder)
    .replace(/\]\([^)\s]{1,500}\)/g, placeholder)
    .replace(/https?:\/\/\S{0,500}[^\s.,?!)*]/g, placeholder);
}

function splitLine(line: string, offset: number): Sentence[] {
  const marker = /^\s*(?:(#{1,6}\s)|[-*+•]\s|\**(?:\d{1,2}[.)、]|\(?[a-zA-Z]\)\**\s|[A-E][.:]\**\s))/.exec(line);
  const place = !marker ? "prose" : marker[1] ? "heading" : "item";
  // The Greek question mark is usually typed as a semicolon.
  const said = hideShown(line).replace(/(?<=[ά-ώ]);/g, "?");
  const sentences: Sentence[] = [];
  let from = marker?.[0].length ?? 0;
  // A stop inside a name or after "e.g." or an option's number ends nothing, nor does the "?" of `a?.b` or `x ? y`.
  const stop =
    /(?:(?<!\be\.g|\bi\.e|\bvs|\betc|(?:^|\s)\d)\.|[!?\u037e])[*_)\]"'”]{0,4}(?=\s|$|[^ -~])|[。！？؟][*_)）]{0,4}|$/g;
  for (const match of said.matchAll(stop)) {
    const end = match.index + match[0].length;
    if (end <= from) continue;
    const raw = said.slice(from, end);
    const text = fold(raw)
      .replace(/[*_~]/g, "")
      .replace(/\s+/g, " ")
      .replace(/^[^a-z0-9□\u00df-\u1fff\u3040-\ud7af]+/, "")
      .trim();
    const question = /[?？؟\u037e]/.test(match[0]);
    const start = offset + (sentences.length === 0 ? 0 : from);
    if (text) sentences.push({ text, start, end: offset + end, question, leadsOn: /[:：]$/.test(text), place });
    from = end;
  }
  return sentences;
}

/** The sentences of a Markdown text, outside code, block quotes and tables. `cut` says that its start is missing. */
export function splitSentences(text: string, cut: boolean): Sentence[] {
  const lines = text.split("\n");
  const fences = lines.map((line) => /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1]);
  // An odd number of fences in a cut text means that the cut fell inside a code block.
  let open = cut && fences.filter(Boolean).length % 2 === 1 ? fences.find(Boolean) : undefined;
  const sentences: Sentence[] = [];
  let offset = 0;
  for (const [index, line] of lines.entries()) {
    const fence = fences[index];
    if (open) {
      if (fence?.startsWith(open)) open = undefined;
    } else if (fence) open = fence;
    else if (!/^\s*[>|]/.test(line)) sentences.push(...splitLine(line.trimEnd(), offset));
    offset += line.length + 1;
  }
  return sentences;
}

/** A Chinese, Japanese or Korean character says about as much as three letters. */
export const lengthOf = (text: string): number => text.length + 2 * (text.match(/[\u3040-\ud7af]/g)?.length ?? 0);

export const join = (sentences: Sentence[]): string => sentences.map(({ text }) => text).join("\n");
