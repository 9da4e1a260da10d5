import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { STATUS_TOOL } from "@agentbeacon/contract";
import { isTable, SERVER_NAME, serverCommand } from "../../install/our-settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import type { Site } from "../../install-paths.ts";
import type { Installer, Setting, Workplace } from "../installer.ts";

const TOOL = `${SERVER_NAME}_${STATUS_TOOL}`;

function folder({ env, userHome }: Workplace): string {
  return resolve(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode");
}

function settingsFile(place: Workplace): string {
  const commented = join(folder(place), "opencode.jsonc");
  return existsSync(commented) ? commented : join(folder(place), "opencode.json");
}

function plugin(site: Site): string {
  return `// Written by \`agentbeacon connect\`, and removed by \`agentbeacon disconnect\`.
import { agentBeacon } from ${JSON.stringify(pathToFileURL(join(site.dist, "opencode-plugin.js")))};

export const AgentBeacon = agentBeacon(${JSON.stringify(site, null, 2)});
`;
}

export const opencode: Installer = {
  title: "OpenCode",
  programs: ["opencode"],
  folder,
  files(place) {
    const path = settingsFile(place);
    const { command, args } = serverCommand(place.site, "opencode");
    const settings: Setting[] = [
      { kind: "default", at: ["$schema"], value: "https://opencode.ai/config.json" },
      { kind: "server", at: ["mcp", SERVER_NAME], value: { type: "local", command: [command, ...args] } },
    ];
    // With no rules of the person's, OpenCode allows every tool.
    if (isTable(readSettings(path).permission))
      settings.push({ kind: "key", at: ["permission", TOOL], value: "allow" });
    return [
      { path, settings },
      { path: join(folder(place), "plugins/agentbeacon.js"), text: plugin(place.site), holds: "the plugin" },
    ];
  },
  notes(place) {
    const { permission } = readSettings(settingsFile(place));
    if (typeof permission !== "string" || permission === "allow") return [];
    return [`To let the status tool run unasked, write "permission" as { "*": "${permission}", "${TOOL}": "allow" }.`];
  },
};
