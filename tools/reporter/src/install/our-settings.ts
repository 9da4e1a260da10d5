// What connect writes for every agent, and how it is known again among the person's own settings.
import { existsSync } from "node:fs";
import { AGENTS, type Agent, LIMITS } from "@agentbeacon/contract";
import type { HookEvent } from "../agents/events.ts";
import type { Setting, Table, UserAccount } from "../agents/installer.ts";
import type { InstallPaths } from "../install-paths.ts";
import { pathOf } from "../paths.ts";
import { formatCommand, parseCommand } from "./launch-command.ts";

export const SERVER_NAME = "agentbeacon";

/** The hook returns in a fraction of this. It is generous so that a machine that is swapping loses no event. */
export const HOOK_TIMEOUT_SECONDS = 10;

/** A permission's hook waits for an answer from elsewhere, if that is on: for as long as a dialog is watched. */
export function timeoutFor(event: string, { answers = "off" }: UserAccount): number {
  return event === "PermissionRequest" && answers !== "off" ? LIMITS.longestWaitMs / 1000 : HOOK_TIMEOUT_SECONDS;
}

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

export function launchCommand({ home }: InstallPaths, ...words: string[]): string {
  return formatCommand({ launchers: [pathOf(home, "launcher")], words: words.join(" ") });
}

export function hookCommand(paths: InstallPaths, agent: Agent, event?: string): string {
  return launchCommand(paths, "hook", agent, ...(event ? [event] : []));
}

/** For the hooks of every tool call, in an agent that runs them with /bin/sh. */
export function sourcedHookCommand({ home }: InstallPaths, agent: Agent): string {
  return formatCommand({ launchers: [pathOf(home, "launcher")], words: `hook ${agent}`, sourced: true });
}

export function serverCommand(paths: InstallPaths, agent: Agent): { command: string; args: string[] } {
  return { command: "/bin/sh", args: ["-c", launchCommand(paths, "mcp", agent)] };
}

/** Claude Code's layout of hooks, which Codex and Gemini share. */
export function groupedHook(event: string, handler: Table): Setting {
  return { kind: "hook", at: ["hooks", event], value: { type: "command", ...handler }, grouped: true };
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The first release named Node and the package in each command. */
const DIRECT_HOOK = new RegExp(`/hook\\.cjs'? (${AGENTS.join("|")})( \\w+)? --home `);
const DIRECT_SERVER = /\/agentbeacon\.cjs$/;

/** Recognises our hook by the command's form, not its paths. */
export function isOurHook(handler: unknown): handler is Table {
  return isTable(handler) && (parseCommand(handler.command) !== undefined || DIRECT_HOOK.test(String(handler.command)));
}

/** A server of the same name that the person set up by hand, over HTTP, is not ours. */
export function isOurServer(server: unknown): server is Table {
  const isOurs = (word: unknown): boolean => parseCommand(word) !== undefined || DIRECT_SERVER.test(String(word));
  return isTable(server) && [server.command, server.args].flat().some(isOurs);
}
