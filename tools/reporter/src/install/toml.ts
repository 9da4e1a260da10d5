import { messageOf, UserError } from "@agentbeacon/contract";
import { parse, patch } from "@decimalturn/toml-patch";
import type { Table } from "../agents/installer.ts";
import { isTable, SERVER_NAME } from "./our-settings.ts";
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

const SERVER = ["mcp_servers", SERVER_NAME];
const LAYOUT = { inlineTableStart: 2 };

/**
 * A new server is appended as a table of its own. Given the whole file, the library would write it as one long dotted
 * key, and tidy the white space of the person's lines.
 */
function withServer(text: string, server: Table): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  return text + gap + patch(`[${SERVER.join(".")}]${newline}`, { mcp_servers: { [SERVER_NAME]: server } }, LAYOUT);
}

export function patchToml(text: string, wanted: Table): string {
  const server = valueAt(wanted, SERVER);
  // Servers in an inline table admit no table beside them.
  const appends = isTable(server) && valueAt(parse(text), SERVER) === undefined && !/^\s*mcp_servers\s*=/m.test(text);
  return appends ? withServer(text, server) : patch(text, wanted, LAYOUT);
}
