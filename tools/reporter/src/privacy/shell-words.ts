export interface Span {
  start: number;
  end: number;
}

export interface Word extends Span {
  /** As it is written, with its quotes. */
  raw: string;
  /** Without them. */
  text: string;
}

export interface Command {
  words: Word[];
  /** Its here-strings and here-documents. */
  input: Word[];
}

/** Commands joined by `|`. */
export type Pipeline = Command[];

const BLANK = /(?:[^\S\n]|\\\n)+/y;
const OPERATOR = /<<<|<<-?|\d?(?:[<>]&|>>|[<>])|\|\||\|&?|[\n;&()`]/y;
/** An apostrophe inside a word of prose opens no quote, though one after a flag does: `-p'two words'`. */
const WORD = /(?:(?<!\w{2}|(?<!-)\b\w)'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\"[^"]*\\"|\$\([^()\n]*\)|\\.|[^\s|;&()<>`\\])+/y;

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

function wordAt(start: number, raw: string): Word {
  return { start, end: start + raw.length, raw, text: raw.replace(/["'\\]/g, "") };
}

/** The lines from `start` up to the one that holds only the delimiter. */
function hereDocument(text: string, start: number, delimiter: string): Word {
  const lines = /.*\n?/y;
  let end = start;
  while (end < text.length) {
    const line = matchAt(lines, text, end) || " ";
    if (line.split("`", 1)[0]?.trim() === delimiter) break;
    end += line.length;
  }
  return wordAt(start, text.slice(start, end).trimEnd());
}

/**
 * Reads a text roughly as a shell would, in one pass. It may be prose, or cut short, so nothing is an error, and a
 * backtick only sets a command apart from the words around it.
 */
export function pipelinesIn(text: string): Pipeline[] {
  let command: Command = { words: [], input: [] };
  let pipeline = [command];
  const pipelines = [pipeline];
  let redirect: string | undefined;
  let awaited: { reader: Command; delimiter: string } | undefined;
  /** All the commands of `(echo a; echo b) | passwd` write to the pipe. */
  let inSubshell = false;
  let at = 0;
  while (at < text.length) {
    at += matchAt(BLANK, text, at)?.length ?? 0;
    const operator = matchAt(OPERATOR, text, at);
    if (operator === undefined) {
      const word = wordAt(at, matchAt(WORD, text, at) ?? text.charAt(at));
      at += word.raw.length || 1;
      if (redirect === "<<<") command.input.push(word);
      else if (redirect?.startsWith("<<")) awaited = { reader: command, delimiter: word.text };
      else if (!redirect && word.raw) command.words.push(word);
      redirect = undefined;
      continue;
    }
    at += operator.length;
    redirect = /[<>]/.test(operator) ? operator : undefined;
    if (operator === "\n" && awaited) {
      const body = hereDocument(text, at, awaited.delimiter);
      awaited.reader.input.push(body);
      awaited = undefined;
      at = body.end;
    }
    if (/[()\n`]/.test(operator)) inSubshell = operator === "(";
    // A pipe goes on after a line break, and after the end of a subshell.
    if (redirect || command.words.length === 0) continue;
    if (operator === ")" && /^ ?\|(?!\|)/.test(text.slice(at, at + 3))) continue;
    command = { words: [], input: [] };
    if (operator === "|" || operator === "|&" || (inSubshell && operator === ";")) pipeline.push(command);
    else {
      pipeline = [command];
      pipelines.push(pipeline);
    }
  }
  return pipelines;
}
