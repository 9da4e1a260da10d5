import { join, resolve } from "node:path";
import { STATUS_TOOL } from "@agentbeacon/contract";
import {
  groupedHook,
  HOOK_TIMEOUT_SECONDS,
  hookCommand,
  knownEvents,
  SERVER_NAME,
  serverCommand,
} from "../../install/our-settings.ts";
import { readSettings } from "../../install/settings-file.ts";
import { switchedOff } from "../../install/switches.ts";
import type { Installer, Workplace } from "../installer.ts";

function folder({ env, userHome }: Workplace): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

function stateFile({ env, userHome }: Workplace): string {
  return resolve(env.CLAUDE_CONFIG_DIR || userHome, ".claude.json");
}

export const claudeCode: Installer = {
  title: "Claude Code",
  programs: ["claude"],
  folder,
  // The editor extensions and the desktop app put no program on the PATH.
  recordedVersion(place) {
    const { lastReleaseNotesSeen, lastOnboardingVersion } = readSettings(stateFile(place));
    return /^\d+\.\d+\.\d+/.exec(String(lastReleaseNotesSeen ?? lastOnboardingVersion))?.[0];
  },
  files(place, version) {
    const handler = { command: hookCommand(place.site, "claude-code"), timeout: HOOK_TIMEOUT_SECONDS };
    // Without alwaysLoad the tool hides behind tool search, and the model never thinks of it.
    const server = { type: "stdio", ...serverCommand(place.site, "claude-code"), alwaysLoad: true };
    return [
      {
        path: join(folder(place), "settings.json"),
        settings: [
          { kind: "rule", at: ["permissions", "allow"], value: `mcp__${SERVER_NAME}__${STATUS_TOOL}` },
          ...knownEvents("claude-code", version).map((event) => groupedHook(event, handler)),
        ],
      },
      { path: stateFile(place), settings: [{ kind: "server", at: ["mcpServers", SERVER_NAME], value: server }] },
    ];
  },
  obstacles: (place) => switchedOff(join(folder(place), "settings.json"), { disableAllHooks: true }),
};
