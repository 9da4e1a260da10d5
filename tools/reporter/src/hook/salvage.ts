import { parseWhole } from "#files";
import type { Fields } from "../agents/payload.ts";

/**
 * Matches a JSON key and up to 4,000 characters of its string value. An escaped quote is inside a string, and begins no
 * key.
 */
const NAMED_TEXT = /(?<!\\)"(\w{1,40})"\s*:\s*"((?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u]){0,4000})/g;

/** Deep enough for a question's options. */
const DEEPEST = 6;

/**
 * What can be read of a payload that is cut or broken: each named text, at whatever depth, with the first of a name
 * winning. That is enough for the event, the session, the tool and its command.
 */
export function salvage(json: string): Fields {
  const texts = Array.from(json.matchAll(NAMED_TEXT), ([, name, value]) => [name, parseWhole(`"${value}"`)]);
  const found = Object.fromEntries(texts.reverse());
  const { command, file_path, question } = found;
  return { ...found, tool_input: { command, file_path, question }, details: { type: found.type, command } };
}

/** A copy without what can make JavaScript throw: very deep nesting, and keys such as `toString` that hide a method. */
export function tamed(value: unknown, depth = 0): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth >= DEEPEST) return null;
  if (Array.isArray(value)) return value.slice(0, 1000).map((item) => tamed(item, depth + 1));
  const own = Object.entries(value).filter(([name]) => !(name in Object.prototype));
  return Object.fromEntries(own.map(([name, item]) => [name, tamed(item, depth + 1)]));
}
