import { messageOf, UserError } from "@agentbeacon/contract";
import { parse, patch } from "@decimalturn/toml-patch";
import { isTable, SERVER_NAME } from "./entries.ts";
import type { Table } from "./installer.ts";
import { valueAt } from "./settings.ts";

export function parseToml(text: string): Table {
  try {
    return parse(text);
  } catch (error) {
    // The parser's message quotes the line, which may hold a key.
    const where = error instanceof Error && "line" in error ? `line ${error.line}` : "it";
    throw new UserError(`${where} is not valid TOML (${messageOf(error).split("\n").at(-1)?.toLowerCase()})`);
  }
}

/** Left to itself the library writes a new server as one long dotted key, far from the person's other servers. */
function withServerTable(text: string, wanted: Table): string {
  const at = ["mcp_servers", SERVER_NAME];
  if (!isTable(valueAt(wanted, at)) || valueAt(parse(text), at) !== undefined) return text;
  // Servers in an inline table admit no table beside them.
  if (/^\s*mcp_servers\s*=/m.test(text)) return text;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  return `${text}${gap}[${at.join(".")}]${newline}`;
}

export function patchToml(text: string, wanted: Table): string {
  return patch(withServerTable(text, wanted), wanted, { inlineTableStart: 2 });
}
