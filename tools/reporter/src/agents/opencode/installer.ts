import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { isTable, launchCommand, SERVER_NAME, serverCommand } from "../../install/our-settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import type { InstallPaths } from "../../install-paths.ts";
import type { Installer, Setting, UserAccount } from "../installer.ts";

const TOOL = `${SERVER_NAME}_${STATUS_TOOL}`;

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode");
}

function settingsFile(user: UserAccount): string {
  const commented = join(folder(user), "opencode.jsonc");
  return existsSync(commented) ? commented : join(folder(user), "opencode.json");
}

/** It asks the launcher where the program is now, and does nothing where there is none. */
function plugin(paths: InstallPaths): string {
  return `// Written by \`agentbeacon connect\`, and removed by \`agentbeacon disconnect\`.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const ASK_LAUNCHER = ${JSON.stringify(launchCommand(paths, "paths"))};

export const AgentBeacon = async (context) => {
  const [node, dist, home] = execFileSync("/bin/sh", ["-c", ASK_LAUNCHER], { encoding: "utf8" }).split("\\n");
  if (!home) return {};
  const { agentBeacon } = await import(pathToFileURL(dist + "/opencode-plugin.js").href);
  return agentBeacon({ node, dist, home })(context);
};
`;
}

export const installer: Installer = {
  title: "OpenCode",
  programs: ["opencode"],
  // It has a plugin in place of hooks.
  events: [],
  folder,
  files(user) {
    const path = settingsFile(user);
    const { command, args } = serverCommand(user.paths, "opencode");
    const settings: Setting[] = [
      { kind: "default", at: ["$schema"], value: "https://opencode.ai/config.json" },
      { kind: "server", at: ["mcp", SERVER_NAME], value: { type: "local", command: [command, ...args] } },
    ];
    // With no rules of the person's, OpenCode allows every tool.
    if (isTable(readSettings(path).permission))
      settings.push({ kind: "key", at: ["permission", TOOL], value: "allow" });
    return [
      { path, settings },
      { path: join(folder(user), "plugins/agentbeacon.js"), text: plugin(user.paths), holds: "the plugin" },
    ];
  },
  notes(user) {
    const { permission } = readSettings(settingsFile(user));
    if (typeof permission !== "string" || permission === "allow") return [];
    return [`To let the status tool run unasked, write "permission" as { "*": "${permission}", "${TOOL}": "allow" }.`];
  },
};
