// What connect writes for every agent, and how it is known again among the person's own settings.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, type Agent } from "@agentbeacon/contract";
import type { HookEvent } from "../agents/events.ts";
import type { Setting, Table } from "../agents/installer.ts";
import type { InstallPaths } from "../install-paths.ts";

export const SERVER_NAME = "agentbeacon";

/** The hook returns in a fraction of this. It is generous so that a machine that is swapping loses no event. */
export const HOOK_TIMEOUT_SECONDS = 10;

export function atLeast(version: string | undefined, wanted: string): boolean {
  return version !== undefined && version.localeCompare(wanted, "en", { numeric: true }) >= 0;
}

/**
 * The events that this version of the agent knows, or only the oldest if the version is unknown. An unknown event stops
 * Claude Code with a warning, and makes Cursor ignore the whole file.
 */
export function knownEvents(events: readonly HookEvent[], version: string | undefined): string[] {
  return events.filter(({ since }) => !since || atLeast(version, since)).map(({ name }) => name);
}

/** Homebrew and Snap delete a version's folder when they upgrade, but keep a link to the current one. */
export function lastingPath(path: string): string {
  const link = path.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/").replace(/^(\/snap\/[^/]+)\/\d+\//, "$1/current/");
  return existsSync(link) ? link : path;
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function hookCommand({ node, dist, home }: InstallPaths, agent: Agent, event?: string): string {
  return [node, join(dist, "hook.cjs"), agent, ...(event ? [event] : []), "--home", home].map(quote).join(" ");
}

export function serverCommand({ node, dist, home }: InstallPaths, agent: Agent): { command: string; args: string[] } {
  return { command: node, args: [join(dist, "agentbeacon.cjs"), "mcp", "--agent", agent, "--home", home] };
}

/** Claude Code's layout of hooks, which Codex and Gemini share. */
export function groupedHook(event: string, handler: Table): Setting {
  return { kind: "hook", at: ["hooks", event], value: { type: "command", ...handler }, grouped: true };
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const OUR_HOOK = new RegExp(`/hook\\.cjs'? (${AGENTS.join("|")})( \\w+)? --home `);

/**
 * Recognises our hook by the command's form, not its paths, so that the hooks of an installation that has moved are
 * replaced too.
 */
export function isOurHook(handler: unknown): handler is Table {
  return isTable(handler) && OUR_HOOK.test(String(handler.command));
}

/** A server of the same name that the person set up by hand, over HTTP, is not ours. */
export function isOurServer(server: unknown): server is Table {
  return (
    isTable(server) && [server.command, server.args].flat().some((word) => /\/agentbeacon\.cjs$/.test(String(word)))
  );
}
