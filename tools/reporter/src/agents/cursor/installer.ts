import { join } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { hookCommand, knownEvents, SERVER_NAME, serverCommand } from "../../install/our-settings.ts";
import { valueAt } from "../../install/settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import type { Installer, Setting, SharedFile, UserAccount } from "../installer.ts";
import { EVENTS } from "./events.ts";

function folder({ userHome }: UserAccount): string {
  return join(userHome, ".cursor");
}

/**
 * Adds the rule only if the list exists: a new list in permissions.json would override the one in the editor's own
 * settings.
 */
function allowRule(path: string, at: string[], value: string): SharedFile[] {
  return Array.isArray(valueAt(readSettings(path), at)) ? [{ path, settings: [{ kind: "rule", at, value }] }] : [];
}

export const installer: Installer = {
  title: "Cursor",
  programs: ["cursor", "cursor-agent"],
  events: EVENTS,
  folder,
  files(user, version) {
    const hooks = knownEvents(EVENTS, version).map(
      (event): Setting => ({
        kind: "hook",
        at: ["hooks", event],
        value: { command: hookCommand(user.paths, "cursor", event) },
        grouped: false,
      }),
    );
    const server = { type: "stdio", ...serverCommand(user.paths, "cursor") };
    const tool = `${SERVER_NAME}:${STATUS_TOOL}`;
    return [
      { path: join(folder(user), "hooks.json"), settings: [{ kind: "default", at: ["version"], value: 1 }, ...hooks] },
      {
        path: join(folder(user), "mcp.json"),
        settings: [{ kind: "server", at: ["mcpServers", SERVER_NAME], value: server }],
      },
      ...allowRule(join(folder(user), "cli-config.json"), ["permissions", "allow"], `Mcp(${tool})`),
      ...allowRule(join(folder(user), "permissions.json"), ["mcpAllowlist"], tool),
    ];
  },
  notes: () => ["If the editor asks before it runs the status tool, add the tool to its allowlist."],
};
